import glownet.Encoding;
import glownet.Glownet;
import glownet.Port;

/** A .tflite model that takes and gives int8, in which black is the least. */
final class Quantised {
    static void check() {
        try (Glownet network = new Glownet(Cases.file("mixer.tflite"))) {
            Port input = network.inputs()[0], output = network.outputs()[0];
            Expect.that(output.scale == 0.02f && output.zeroPoint == -14, "the file's quantisation");
            Cases.Canvas canvas = new Cases.Canvas(Cases.WIDTH, Cases.HEIGHT);
            canvas.image.encoding(Encoding.bytes().mean(128, 128, 128));
            network.render(Cases.source("photo").encoding(input.encoding()), canvas.image);
            canvas.expect("mixed", Cases.EXACT);
        }
    }
}

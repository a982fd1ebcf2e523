import glownet.Encoding;
import glownet.Glownet;
import glownet.Glownet.Image;
import glownet.Glownet.Tensor;
import glownet.Port;
import java.nio.FloatBuffer;
import java.util.Arrays;

/** What is special to .tflite files: their encodings, their quantisation, and resizing. */
final class Tflite {
    static void check() {
        quantised();
        statedEncoding();
        resizing();
    }

    /** The model takes and gives int8, in which black is the least. */
    private static void quantised() {
        try (Glownet network = Cases.tflite("mixer", Cases.options())) {
            Port input = network.inputs()[0], output = network.outputs()[0];
            Expect.that(output.scale == 0.02f && output.zeroPoint == -14, "the file's quantisation");
            Encoding integers = Encoding.bytes().mean(128, 128, 128);
            Encoding fromReal = Encoding.bytes().mean(114, 114, 114).std(50, 50, 50).quantised(output);
            Encoding[][] ways = {
                {Encoding.automatic(), Encoding.automatic()}, {input.encoding(), integers}, {fromReal, fromReal},
            };
            for (Encoding[] way : ways) {
                Cases.Canvas canvas = new Cases.Canvas(Cases.WIDTH, Cases.HEIGHT);
                network.render(Cases.source("photo").encoding(way[0]), canvas.image.encoding(way[1]));
                canvas.expect("mixed", Cases.EXACT);
            }
        }
    }

    private static void statedEncoding() {
        try (Glownet network = Cases.tflite("float-mixer", Cases.options())) {
            Image photo = Cases.source("photo");
            Cases.expectFloats("mixed-numbers", FloatBuffer.wrap(network.run(photo)[0].data), Cases.EXACT);
            Cases.expectFloats("mixed-unit", FloatBuffer.wrap(network.run(photo.scale(1))[0].data), Cases.EXACT);
        }
    }

    private static void resizing() {
        int[] shape = {1, 8, 16, 4};
        Tensor input = new Tensor(shape, Cases.load("resized-input.f32").asFloatBuffer());
        Glownet.Options options = Cases.options().resizeInput("t0", 1, 2, 2, 4).resizeInput("t0", shape);
        try (Glownet saved = Cases.tflite("resized", Cases.options());
                Glownet resized = Cases.tflite("resized", options)) {
            Expect.refusal("[1, 8, 16, 4]", () -> saved.run(input));
            Expect.that(Arrays.equals(resized.outputs()[0].shape, shape), "the output's new shape");
            Cases.expectFloats("resized-output", FloatBuffer.wrap(resized.run(input)[0].data), Cases.EXACT);
        }
        Expect.refusal("Reshape", () -> Cases.tflite("shuffler", Cases.options().resizeInput("x", 1, 3, 16, 16)));
    }
}

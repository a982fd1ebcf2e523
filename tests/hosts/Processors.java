import glownet.Encoding;
import glownet.Fit;
import glownet.Frame;
import glownet.Glownet;
import glownet.Paint;
import glownet.Processor;
import glownet.Recipe;
import glownet.Yuv;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.ArrayList;
import java.util.List;

/** Processors from Java: tiles, video and recipes. */
final class Processors {
    static void check() {
        tiles();
        video();
        planes();
        recipes();
        rangeWarning();
    }

    private static Frame frame(String name) {
        return Frame.rgba(Cases.WIDTH, Cases.HEIGHT, Cases.load(name + ".u8"));
    }

    private static void expectPicture(String name, Frame picture) {
        float[] colours = new float[picture.bytes.remaining()];
        for (int i = 0; i < colours.length; i++) {
            colours[i] = (picture.bytes.get(i) & 255) / 255f;
        }
        Cases.expectFloats(name, FloatBuffer.wrap(colours), Cases.ONE_LEVEL);
    }

    private static Processor.Plan plan(Recipe recipe, Frame frame) {
        try (Processor processor = new Processor(Cases.network("upscaler"), recipe)) {
            return processor.plan(frame);
        }
    }

    private static void tiles() {
        Frame poster = Frame.rgba(96, 64, Cases.load("poster.u8"));
        Processor.Plan whole = plan(new Recipe(), poster);
        Processor.Plan tight = plan(new Recipe().memory(whole.peakBytes - 1), poster);
        Expect.that(whole.tiles == 1 && whole.width == 192 && whole.height == 128, "one tile of twice the size");
        Expect.that(tight.tiles > 1 && tight.isExact && tight.peakBytes < whole.peakBytes, "tiles under a budget");

        try (Processor processor = new Processor(Cases.network("upscaler"), new Recipe().tile(32))) {
            List<Integer> left = new ArrayList<>();
            expectPicture("upscaled-poster", processor.apply(poster, (done, total) -> left.add(total - done)));
            Expect.that(processor.plan(poster).tiles > 1, "tiles");
            Expect.that(left.size() > 1 && left.get(left.size() - 1) == 0, "progress up to the end");

            Processor.Listener meddler = (done, total) -> processor.close();
            Expect.fails(IllegalStateException.class, "listener", () -> processor.apply(poster, meddler));
            Expect.refusal("bytes", () -> processor.apply(Frame.rgba(97, 64, poster.bytes)));
            expectPicture("upscaled-poster", processor.apply(poster));
        }
    }

    private static void video() {
        try (Processor processor = new Processor(Cases.recurrent(null), new Recipe())) {
            while (processor.tune(100, frame("frame-0")) > 0) {
                Thread.yield();
            }
            processor.send(frame("frame-0"));
            for (int index = 0; index < Cases.FRAMES; index++) {
                if (index + 1 < Cases.FRAMES) {
                    processor.send(frame("frame-" + (index + 1)));
                }
                expectPicture("picture-" + index, processor.receive());
            }
            Expect.that(processor.receive() == null, "no further picture");
            processor.reset();
            expectPicture("picture-0", processor.apply(frame("frame-0")));
        }
    }

    private static void planes() {
        try (Processor processor = new Processor(Cases.network("same"), new Recipe())) {
            Frame frame = Frame.i420(Cases.WIDTH, Cases.HEIGHT, Yuv.BT709, Cases.load("i420.u8"));
            Frame picture = processor.apply(frame);
            Expect.that(picture.yuv == Yuv.BT709 && picture.bytes.equals(frame.bytes), "the same planes");

            ByteBuffer levels = ByteBuffer.allocateDirect(8).put(new byte[] {1, 0, 3, 100, -2, -1, 7, -100});
            levels.rewind();
            Frame deep = processor.apply(Frame.rgba16(1, 1, levels));
            Expect.that(deep.yuv == null && deep.bytes.equals(levels), "the same 16 bits");
        }
    }

    private static void rangeWarning() {
        Recipe matching = new Recipe().input(Encoding.bytes()).output(Encoding.bytes());
        try (Processor processor = new Processor(Cases.network("same"), matching)) {
            processor.apply(frame("photo"));
            Expect.that(processor.rangeWarning() == null, "no warning");
        }
        try (Processor processor = new Processor(Cases.network("same"), matching.output(Encoding.unit()))) {
            processor.apply(frame("photo"));
            Expect.that(processor.rangeWarning().contains("255"), "a warning that names the right range");
        }
    }

    private static void recipes() {
        try (Processor processor = new Processor(Cases.network("square"), new Recipe().fit(Fit.COVER))) {
            expectPicture("covered-back", processor.apply(frame("photo")));
        }
        try (Processor processor = new Processor(Cases.tflite("mixer", Cases.options()), new Recipe())) {
            expectPicture("mixed", processor.apply(frame("photo")));
        }
        Recipe overPicture = new Recipe().paint(Paint.cutout().channel(1)).backdrop(frame("backdrop"));
        try (Processor processor = new Processor(Cases.network("same"), overPicture)) {
            expectPicture("over-picture", processor.apply(frame("photo")));
        }
        Paint paint = Paint.cutoutOverColour(0.25f, 0.5f, 1).channel(1);
        Recipe recipe = new Recipe().input(Encoding.bytes()).output(Encoding.bytes()).outputName("copy").paint(paint);
        Glownet network = Cases.network("same");
        try (Processor processor = new Processor(network, recipe)) {
            expectPicture("over-colour", processor.apply(frame("photo")));
        }
        Expect.fails(IllegalStateException.class, "closed", network::reset);
        recipe.outputName("original");
        Expect.refusal("original", () -> new Processor(Cases.network("same"), recipe));
    }
}

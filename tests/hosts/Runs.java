import glownet.DType;
import glownet.Glownet;
import glownet.Glownet.Tensor;
import glownet.Port;
import glownet.Run;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.Arrays;

/** Ports, names, types, buffers, steps and chains from Java. */
final class Runs {
    private static final int[] THREE = {3};

    static void check() {
        try (Glownet integers = Cases.network("integers")) {
            ports(integers);
            namesAndTypes(integers);
        }
        paddedTensor();
        steps();
        preparedChain();
        keptTensor();
    }

    private static void keptTensor() {
        float[] numbers = new float[48];
        Cases.load("odd.f32").asFloatBuffer().get(numbers);
        try (Glownet network = Cases.network("even", Cases.options().keepTensors("small"))) {
            Tensor[] outputs = network.run(new Tensor(new int[] {1, 3, 4, 4}, numbers));
            Cases.expectFloats("pooled", FloatBuffer.wrap(outputs[1].data), Cases.EXACT);
        }
        Expect.refusal("tiny", () -> Cases.network("even", Cases.options().keepTensors("tiny")));
    }

    private static void ports(Glownet integers) {
        Port small = integers.inputs()[1], isGreater = integers.outputs()[1];
        Expect.that(integers.inputs().length == 2 && integers.outputs().length == 2, "two inputs and two outputs");
        Expect.that(small.name.equals("small") && small.type == DType.U8, "an input of bytes");
        Expect.that(isGreater.type == DType.BOOL && Arrays.equals(isGreater.shape, THREE), "an output of truths");
        try (Glownet same = Cases.network("same")) {
            Expect.that(Arrays.equals(same.inputs()[0].shape, new int[] {1, 3, -1, -1}), "free sides");
            Expect.that(same.outputs()[0].shape == null, "an open rank");
        }
    }

    private static void namesAndTypes(Glownet network) {
        // No float holds the first number.
        ByteBuffer large = Cases.direct(3 * Long.BYTES);
        large.asLongBuffer().put(new long[] {16777217, -5, 7});
        Tensor small = new Tensor(THREE, new float[] {2, 255, 7});
        Run run = new Run().input("small", small).input("large", new Tensor(DType.I64, THREE, large));

        network.submit(run.keep("is_greater"));
        Tensor truths = network.read("is_greater", null);
        Expect.that(truths.type == DType.BOOL && truths.bytes.equals(ByteBuffer.wrap(new byte[] {1, 0, 0})), "truths");
        Expect.refusal("unread", () -> network.read("sum"));

        network.submit(run.keep("sum"));
        ByteBuffer room = Cases.direct(5 * Long.BYTES);
        room.position(Long.BYTES);
        Tensor sum = network.read("sum", room);
        Expect.that(sum.type == DType.I64 && sum.bytes.remaining() == 3 * Long.BYTES, "three longs");
        long[] words = new long[4];
        room.asLongBuffer().get(words);
        Expect.that(Arrays.equals(words, new long[] {16777219, 250, 14, 0}), "the sums in the caller's buffer");
        Expect.refusal("16777219", () -> network.read("sum"));

        large.putLong(0, 1);
        network.submit(run);
        Expect.that(Arrays.equals(network.read("sum").data, new float[] {3, 250, 14}), "a buffer to be read anew");

        Expect.refusal("24 bytes", () -> network.read("sum", Cases.direct(23)));
        Expect.fails(IllegalArgumentException.class, "direct", () -> network.read("sum", ByteBuffer.allocate(24)));
        Expect.fails(IllegalArgumentException.class, "read-only", () -> network.read("sum", room.asReadOnlyBuffer()));
        Expect.refusal("not given", () -> network.submit(new Run().input("small", small)));
        Tensor tooShort = new Tensor(DType.I64, THREE, Cases.direct(23));
        Expect.refusal("23", () -> network.submit(run.input("large", tooShort)));

        // With the first input fixed, the floats must take the type of the second.
        network.fix("large", new Tensor(THREE, new float[] {1, 2, 3}));
        Expect.that(Arrays.equals(network.run(small)[0].data, new float[] {3, 257, 10}), "the sums with a fixed input");
    }

    private static void paddedTensor() {
        try (Glownet network = Cases.network("even")) {
            Tensor odd = new Tensor(DType.F32, new int[] {1, 3, 5, 7}, Cases.load("odd.f32"));
            Expect.refusal("Concat", () -> network.run(odd));
            network.submit(new Run().picture("image", odd).keep("levels"));
            Cases.expectFloats("odd-levels", FloatBuffer.wrap(network.read("levels").data), Cases.EXACT);
        }
    }

    private static void steps() {
        try (Glownet network = Cases.recurrent(null)) {
            Cases.Canvas canvas = new Cases.Canvas(Cases.WIDTH, Cases.HEIGHT);
            Run run = new Run().input("frame", Cases.source("frame-0")).draw("picture", canvas.image);
            run.keep("remembered");
            while (network.tune(100, run) > 0) {
                Thread.yield();
            }
            network.begin(run);
            int before = network.step(0);
            Expect.that(before > 1 && network.step(1) == before - 1, "one pass at a time");
            Expect.refusal("negative", () -> network.step(-1));
            while (!network.poll()) {
                Thread.yield();
            }
            network.await();
            canvas.expect("picture-0", Cases.EXACT);
            Cases.expectFloats("memory-0", FloatBuffer.wrap(network.read("remembered").data), Cases.EXACT);
        }
    }

    private static void preparedChain() {
        try (Glownet first = Cases.network("same"); Glownet second = Cases.network("upscaler")) {
            Cases.Canvas canvas = new Cases.Canvas(2 * Cases.WIDTH, 2 * Cases.HEIGHT);
            Run copy = new Run().input("image", Cases.source("photo")).keep("copy");
            Run upscale = new Run().input("image", first, "copy").draw("upscaled", canvas.image);
            while (!(first.prepare(copy) & second.prepare(upscale))) {
                Thread.yield();
            }
            Expect.that(Arrays.equals(second.drawnSize("upscaled"), new int[] {32, 16}), "twice the size");
            first.submit(copy);
            second.submit(upscale);
            canvas.expect("upscaled-photo", Cases.EXACT);

            Expect.refusal("itself", () -> first.submit(new Run().input("image", first, "copy")));
            try (Glownet stranger = new Glownet(Cases.file("upscaler.onnx"))) {
                Expect.refusal("same device", () -> stranger.submit(upscale));
            }
            first.close();
            Expect.fails(IllegalStateException.class, "closed", () -> second.submit(upscale));
        }
    }
}

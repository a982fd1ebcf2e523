import glownet.Device;
import glownet.Glownet;
import glownet.Glownet.Image;
import glownet.Glownet.Tensor;
import glownet.GlownetException;
import glownet.Precision;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.CompletableFuture;

/** Contexts, threads and plain runs from Java, on a style network: Desktop MODEL.onnx. */
public final class Desktop {
    private static final int WIDTH = 24, HEIGHT = 16, AREA = WIDTH * HEIGHT;
    private static final int[] SHAPE = {1, 3, HEIGHT, WIDTH};

    private static float[] planes(ByteBuffer rgba) {
        float[] planes = new float[3 * AREA];
        for (int i = 0; i < planes.length; i++) {
            planes[i] = rgba.get(i % AREA * 4 + i / AREA) & 255;
        }
        return planes;
    }

    private static void assertDrawn(int texture, Tensor expected, boolean flipped) {
        ByteBuffer rgba = ByteBuffer.allocateDirect(4 * AREA);
        Host.read(texture, WIDTH, HEIGHT, rgba);
        float[] drawn = planes(rgba);
        for (int i = 0; i < drawn.length; i++) {
            int y = i % AREA / WIDTH, place = flipped ? i + (HEIGHT - 1 - 2 * y) * WIDTH : i;
            if (!(Math.abs(drawn[place] - Math.max(0, Math.min(255, expected.data[i]))) <= 1)) {
                throw new AssertionError("value " + i + " is " + drawn[place] + ", not " + expected.data[i]);
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        byte[] onnx = Files.readAllBytes(Paths.get(arguments[0]));
        Expect.refusal("current", () -> new Glownet(onnx));
        Host.makeContext();
        Glownet.selfTest();
        Expect.that(Glownet.version().matches("\\d+\\.\\d+\\.\\d+"), "a version");
        Expect.refusal("", () -> new Glownet(Arrays.copyOf(onnx, 1000)));
        Expect.fails(NullPointerException.class, "onnx", () -> new Glownet(null));

        byte[] noise = new byte[4 * AREA];
        new Random(1).nextBytes(noise);
        ByteBuffer rgba = ByteBuffer.allocateDirect(noise.length).put(noise);
        int from = Host.makeTexture(WIDTH, HEIGHT, rgba), to = Host.makeTexture(WIDTH, HEIGHT, rgba);
        Image source = Image.texture(from, WIDTH, HEIGHT).scale(255);
        Image target = Image.texture(to, WIDTH, HEIGHT).scale(255);

        Glownet closed;
        try (Glownet network = new Glownet(onnx)) {
            Tensor expected = network.run(new Tensor(SHAPE, FloatBuffer.wrap(planes(rgba))))[0];
            if (!Arrays.equals(expected.shape, SHAPE)) {
                throw new AssertionError(Arrays.toString(expected.shape));
            }
            network.render(source, target);
            assertDrawn(to, expected, false);
            assertDrawn(to, network.run(source)[0], false);

            // Two flips that cancel, and 0..255 spelt another way.
            float[] mirror = {1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 1};
            float step = 1f / 255;
            source.flipped(true).transform(mirror).scale(1).mean(0, 0, 0).std(step, step, step);
            network.render(source, target.flipped(true));
            assertDrawn(to, expected, true);

            Expect.refusal("[1, 4]", () -> network.run(new Tensor(new int[] {1, 4}, new float[4])));
            Expect.refusal("negative", () -> network.run(new Tensor(new int[] {-1}, new float[1])));
            Expect.refusal("not a texture", () -> network.render(Image.texture(999, 8, 8), target));
            Runnable run = () -> network.run(source);
            CompletableFuture.runAsync(() -> Expect.refusal("not current", run)).get();
            closed = network;
        }
        closed.close();
        Expect.fails(IllegalStateException.class, "closed", () -> closed.render(source, target));

        Glownet.Options fastOptions = new Glownet.Options().precision(Precision.FAST);
        try (Glownet full = new Glownet(onnx); Glownet fast = new Glownet(onnx, fastOptions)) {
            Tensor input = new Tensor(SHAPE, planes(rgba));
            int left = fast.tune(0, source);
            while (fast.tune(0, source) == left) {
                fast.render(source, target);
            }
            if (!(fast.tune(0, source) < left && fast.tune(0, input) > 0)) {
                throw new AssertionError("tuning does not go a step at a time");
            }
            float[] exact = full.run(input)[0].data, near = fast.run(input)[0].data;
            float error = 0;
            for (int i = 0; i < exact.length; i++) {
                error = Math.max(error, Math.abs(exact[i] - near[i]));
            }
            if (!(error > 0 && error < 0.03 * 255)) {
                throw new AssertionError("fast precision is off by " + error);
            }
        }

        try (Device device = new Device(); Glownet network = new Glownet(device, onnx, new Glownet.Options())) {
            device.setStateSaving(false);
            network.render(source, target);
            assertDrawn(to, network.run(source)[0], true);
            device.markLost();
            Expect.fails(GlownetException.ContextLost.class, "lost", () -> network.render(source, target));
        }

        try (Glownet old = new Glownet(onnx, new Glownet.Options().precision(Precision.F16).fragmentShaders(true))) {
            old.render(source, target);
            Host.makeContext();
            Expect.refusal("not current", () -> old.render(source, target));
            // A view that is attached again has a new thread.
            CompletableFuture.runAsync(old::markLost).get();
            Expect.fails(GlownetException.ContextLost.class, "lost", () -> old.render(source, target));
            CompletableFuture.runAsync(old::close).get();
        }
        System.out.println("plain runs in Java: as expected");
    }
}

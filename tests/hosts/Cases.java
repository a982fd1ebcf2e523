import glownet.Device;
import glownet.Glownet;
import glownet.Glownet.Image;
import glownet.Glownet.Tensor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Runs the tests that use the files of cases.py and predictor_cases.py: Cases FOLDER compute|fragment. */
public final class Cases {
    static final int WIDTH = 16, HEIGHT = 8, FRAMES = 30;
    /** How far a float may be from the reference, and a colour that has been through 8 bits or a texture filter. */
    static final float EXACT = 1e-4f, ONE_LEVEL = 1f / 255;

    static String folder;
    private static Device device;
    private static boolean usesFragmentShaders;

    public static void main(String[] arguments) {
        folder = arguments[0];
        usesFragmentShaders = arguments[1].equals("fragment");
        Host.makeContext();
        device = new Device();
        Recurrent.check();
        Images.check();
        Runs.check();
        Processors.check();
        Predictors.check();
        Tflite.check();
        System.out.println("state, images, runs, processors and predictors in Java: as expected");
    }

    static byte[] file(String name) {
        try {
            return Files.readAllBytes(Paths.get(folder, name));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    static ByteBuffer direct(int bytes) {
        return ByteBuffer.allocateDirect(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    static ByteBuffer load(String name) {
        byte[] bytes = file(name);
        ByteBuffer buffer = direct(bytes.length);
        buffer.duplicate().put(bytes);
        return buffer;
    }

    static Glownet.Options options() {
        return new Glownet.Options().fragmentShaders(usesFragmentShaders);
    }

    static Glownet network(String name) {
        return network(name, options());
    }

    static Glownet network(String name, Glownet.Options options) {
        return new Glownet(device, file(name + ".onnx"), options);
    }

    static Glownet tflite(String name, Glownet.Options options) {
        return new Glownet(device, file(name + ".tflite"), options);
    }

    /** recurrent.onnx, with its state carried and its gain fixed. {@code memory} may be null. */
    static Glownet recurrent(Tensor memory) {
        Glownet network = network("recurrent");
        network.carry("remembered", "memory", memory);
        network.fix("gain", new Tensor(new int[] {1}, new float[] {0.75f}));
        return network;
    }

    static Image source(String name) {
        return Image.texture(Host.makeTexture(WIDTH, HEIGHT, load(name + ".u8")), WIDTH, HEIGHT);
    }

    static void expectFloats(String name, FloatBuffer actual, float tolerance) {
        FloatBuffer expected = load(name + ".f32").asFloatBuffer();
        Expect.that(actual.remaining() == expected.remaining(), name + " to have " + expected.remaining() + " values");
        for (int i = 0; i < expected.remaining(); i++) {
            if (!(Math.abs(actual.get(i) - expected.get(i)) <= tolerance)) {
                throw new AssertionError(name + ": value " + i + " is " + actual.get(i) + ", not " + expected.get(i));
            }
        }
    }

    /** A texture of floats to draw to. */
    static final class Canvas {
        final Image image;
        private final int texture, width, height;

        Canvas(int width, int height) {
            this.width = width;
            this.height = height;
            texture = Host.makeFloatTexture(width, height);
            image = Image.texture(texture, width, height);
        }

        void expect(String name, float tolerance) {
            ByteBuffer rgba = direct(4 * Float.BYTES * width * height);
            Host.readFloats(texture, width, height, rgba);
            expectFloats(name, rgba.asFloatBuffer(), tolerance);
        }
    }
}

package glownet;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.Objects;

/**
 * An ONNX or TensorFlow Lite model on the current EGL context, whose state each call puts back.
 *
 * <p>That context must be current whenever it runs. Failures are {@link GlownetException}s. Where a method lists no
 * names, it leaves out the inputs that are carried or fixed.
 */
public final class Glownet implements AutoCloseable {
    private static final String NO_MODEL = "the model must be the bytes of an .onnx or .tflite file";

    final Handle handle;

    /** Loads the bytes of an ONNX or .tflite file, on a device of its own. */
    public Glownet(byte[] model) {
        this(model, new Options());
    }

    public Glownet(byte[] model, Options options) {
        Objects.requireNonNull(model, NO_MODEL);
        try (Device device = new Device()) {
            handle = load(device, model, options);
        }
    }

    /** The same on a device that other networks share, so that they can feed each other. */
    public Glownet(Device device, byte[] model, Options options) {
        handle = load(device, Objects.requireNonNull(model, NO_MODEL), options);
    }

    private static Handle load(Device device, byte[] model, Options options) {
        Objects.requireNonNull(options, "options");
        return device.handle.derive("network", address -> Native.newNetwork(address, model, options));
    }

    /** The version of the native library, such as "0.1.0". */
    public static String version() {
        return Native.version();
    }

    /**
     * Checks every family of kernels on the current context against the CPU, in seconds.
     *
     * @throws GlownetException if any fails, with what a bug report needs
     */
    public static void selfTest() {
        try (Device device = new Device()) {
            device.handle.run(Native::selfTest);
        }
    }

    /** All of the model's inputs, in order. */
    public Port[] inputs() {
        return handle.call(network -> Native.ports(network, false));
    }

    /** All of the model's outputs, in order. */
    public Port[] outputs() {
        return handle.call(network -> Native.ports(network, true));
    }

    /** Feeds an output of each run to an input of the next, on the GPU. The first run is given zeros. */
    public void carry(String output, String input) {
        carry(output, input, null);
    }

    /** The same, where the first run is given {@code start} unless that is null. */
    public void carry(String output, String input, Tensor start) {
        Objects.requireNonNull(output, "output");
        Objects.requireNonNull(input, "input");
        handle.run(network -> Native.carry(network, output, input, start));
    }

    /** Gives an input one value for all runs. */
    public void fix(String input, Tensor value) {
        Objects.requireNonNull(input, "input");
        Objects.requireNonNull(value, "value");
        handle.run(network -> Native.fix(network, input, value));
    }

    /** Starts the carried inputs over, as at a cut in a video. */
    public void reset() {
        handle.run(Native::reset);
    }

    /** Runs a model of one input from a texture, and draws its first output. Nothing is read back. */
    public void render(Image source, Image target) {
        handle.run(network -> Native.submit(network, Run.Lists.of(source, target)));
    }

    /**
     * Runs a model of one input from a texture, and waits for its outputs. A carried output is left out, unless it is
     * the model's first.
     */
    public Tensor[] run(Image source) {
        return run(Run.Lists.of(source));
    }

    /** The same on a tensor for each input. */
    public Tensor[] run(Tensor... inputs) {
        return run(Run.Lists.of(inputs));
    }

    private Tensor[] run(Run.Lists lists) {
        return handle.call(network -> {
            Native.submit(network, lists);
            Native.await(network);
            return Native.outputs(network);
        });
    }

    /**
     * Gets ready for {@link #render} without waiting for the compiler. Call it again until it returns true. A driver
     * without KHR_parallel_shader_compile cannot tell, so there this says yes and the first run may wait.
     */
    public boolean prepare(Image source, Image target) {
        return handle.call(network -> Native.prepare(network, Run.Lists.of(source, target)));
    }

    /** The same for any run. No texture is touched. */
    public boolean prepare(Run run) {
        return handle.call(network -> Native.prepare(network, run.listsFor(handle)));
    }

    /** Hands the driver a whole run, and waits for nothing. */
    public void submit(Run run) {
        handle.run(network -> Native.submit(network, run.listsFor(handle)));
    }

    /** Starts a run by reading its inputs, and abandons any other. {@link #step} goes on with it. */
    public void begin(Run run) {
        handle.run(network -> Native.begin(network, run.listsFor(handle)));
    }

    /**
     * Hands the driver up to this many more passes of the run, so that it can be spread over frames.
     *
     * @return how many passes are left
     */
    public int step(int passes) {
        return handle.call(network -> Native.step(network, passes));
    }

    /** Issues the rest of the run, and says whether its kept outputs have arrived. It never waits for the GPU. */
    public boolean poll() {
        return handle.call(Native::poll);
    }

    /** Issues the rest of the run, and waits for its kept outputs. */
    public void await() {
        handle.run(Native::await);
    }

    /**
     * A kept or carried output of the latest run, as floats. Unless it has arrived, this waits for it alone. An integer that
     * a float would round is an error, here and in {@code run}.
     */
    public Tensor read(String output) {
        Objects.requireNonNull(output, "output");
        return handle.call(network -> Native.readFloats(network, output));
    }

    /** The same in its own type, in a direct buffer from its position on. With null, a buffer is made. */
    public Tensor read(String output, ByteBuffer into) {
        Objects.requireNonNull(output, "output");
        if (into != null && into.isReadOnly()) {
            throw new IllegalArgumentException("the buffer is read-only");
        }
        ByteBuffer room = into == null ? null : Buffers.remainder(into);
        return handle.call(network -> Native.readBytes(network, output, room));
    }

    /** The mapping of the first picture among the inputs of the run that was last begun or prepared, or null. */
    public Mapping mapping() {
        return handle.call(Native::mapping);
    }

    /** The width and height of an output that such a run draws, before it is resized to its target. */
    public int[] drawnSize(String output) {
        Objects.requireNonNull(output, "output");
        return handle.call(network -> Native.drawnSize(network, output));
    }

    /**
     * Spends about this long on finding the fastest kernels for a source of this size, the dearest layers first. Call
     * it again, between frames for instance, until it returns 0. The texture is not read. With a cache folder, later
     * networks use the choices and go on from there.
     *
     * @return how many variants are still to be tried
     */
    public int tune(long milliseconds, Image source) {
        return handle.call(network -> Native.tune(network, milliseconds, Run.Lists.of(source)));
    }

    /** The same for tensors of these shapes. */
    public int tune(long milliseconds, Tensor... inputs) {
        return handle.call(network -> Native.tune(network, milliseconds, Run.Lists.of(inputs)));
    }

    /** The same for the inputs of any run. */
    public int tune(long milliseconds, Run run) {
        return handle.call(network -> Native.tune(network, milliseconds, run.listsFor(handle)));
    }

    /** Says that the context is gone, so that closing this cannot delete a new context's objects. */
    public void markLost() {
        handle.run(Native::markLost);
    }

    /**
     * Frees the model, and its OpenGL objects if their context is current. If it is not, the device is marked lost.
     * Closing again does nothing.
     */
    @Override
    public void close() {
        handle.close();
    }

    /** How a network is to run. Each setter changes these options and returns them. */
    public static final class Options {
        private boolean halfPrecision, fastPrecision, fragmentShaders;
        private String cacheFolder;
        private InputShape[] inputShapes = {};

        /** Whether feature maps are stored in 16 bits. */
        public Options halfPrecision(boolean halfPrecision) {
            this.halfPrecision = halfPrecision;
            return this;
        }

        /** Whether convolutions have 16-bit weights and multiply in 16 bits. It implies half precision. */
        public Options fastPrecision(boolean fastPrecision) {
            this.fastPrecision = fastPrecision;
            return this;
        }

        /** Whether to use fragment shaders even where there are compute shaders. */
        public Options fragmentShaders(boolean fragmentShaders) {
            this.fragmentShaders = fragmentShaders;
            return this;
        }

        /** Where to keep compiled programs between launches, or null. */
        public Options cacheFolder(String cacheFolder) {
            this.cacheFolder = cacheFolder;
            return this;
        }

        /**
         * Gives an input of a .tflite file another shape than it was saved with, as LiteRT's resizeInput does. The outputs
         * then have the shapes that follow. A model whose layers cannot follow is refused.
         */
        public Options resizeInput(String name, int... shape) {
            InputShape input = new InputShape(Objects.requireNonNull(name, "name"), shape.clone());
            int place = 0;
            while (place < inputShapes.length && !inputShapes[place].name.equals(name)) {
                place++;
            }
            inputShapes = Arrays.copyOf(inputShapes, Math.max(inputShapes.length, place + 1));
            inputShapes[place] = input;
            return this;
        }
    }

    private static final class InputShape {
        final String name;
        final int[] shape;

        InputShape(String name, int[] shape) {
            this.name = name;
            this.shape = shape;
        }
    }

    /** An array in row-major order. It has either floats in {@code data}, or any type in {@code bytes}. */
    public static final class Tensor {
        public final int[] shape;
        /** They are converted to the type that the model takes. Integers are exact up to 2^24. */
        public final float[] data;
        /** A direct buffer, little-endian. */
        public final ByteBuffer bytes;
        public final DType type;
        private final int typeNumber;

        public Tensor(int[] shape, float[] data) {
            this(DType.F32, shape, Objects.requireNonNull(data, "data"), null);
        }

        /** Copies what remains of the buffer, and leaves its position. */
        public Tensor(int[] shape, FloatBuffer data) {
            this(shape, new float[data.remaining()]);
            data.duplicate().get(this.data);
        }

        /** Shares what remains of a direct buffer, which is read whenever this is given to a network. */
        public Tensor(DType type, int[] shape, ByteBuffer bytes) {
            this(type, shape, null, Buffers.remainder(bytes));
        }

        /** For native code, which has filled the start of the buffer. */
        private Tensor(int typeNumber, int[] shape, ByteBuffer bytes, int length) {
            // Android 7 has no ByteBuffer.limit that returns a ByteBuffer.
            this(DType.of(typeNumber), shape, (ByteBuffer) ((Buffer) bytes).limit(length));
        }

        private Tensor(DType type, int[] shape, float[] data, ByteBuffer bytes) {
            this.type = type;
            this.typeNumber = type.ordinal();
            this.shape = Objects.requireNonNull(shape, "shape");
            this.data = data;
            this.bytes = bytes;
        }
    }

    /** Where a picture's channels are among a tensor's axes. AUTO takes NCHW if that gives at most 4. */
    public enum Axes { AUTO, NCHW, NHWC }

    /** What a model's channels hold. With RGB, a model of one channel is given red. */
    public enum Channels { RGB, BGR, LUMA }

    /**
     * A texture or framebuffer, and how the model's numbers stand for its colours in 0..1:
     * {@code number = (colour * scale - mean) / std}. Each setter changes this image and returns it.
     */
    public static final class Image {
        /** In the order of the C interface's constants. */
        private enum Kind { TEXTURE, EXTERNAL_TEXTURE, FRAMEBUFFER, NV12, NV21, I420 }

        private final int kind, name, width, height;
        private final float[] transform = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
        private int x, y, fit, filter, resizedWidth, resizedHeight, secondPlane, thirdPlane, yuv;
        private boolean flipped, linearLight, premultiplied, isCropped, mapsBack = true;
        private float[] fill = new float[3], crop = new float[5];
        private Encoding encoding = Encoding.automatic();
        private Paint paint = Paint.colours();
        private Image backdrop;

        private Image(Kind kind, int name, int width, int height) {
            this.kind = kind.ordinal();
            this.name = name;
            this.width = width;
            this.height = height;
        }

        /** A GL_TEXTURE_2D. As a source, its size is also that to run at if the model takes any. */
        public static Image texture(int name, int width, int height) {
            return new Image(Kind.TEXTURE, name, width, height);
        }

        /** A GL_TEXTURE_EXTERNAL_OES, as a source. A SurfaceTexture wants its transform, and to be flipped. */
        public static Image external(int name, int width, int height) {
            return new Image(Kind.EXTERNAL_TEXTURE, name, width, height);
        }

        /** A framebuffer, as a target. 0 is the window, which wants to be flipped. */
        public static Image framebuffer(int name, int width, int height) {
            return new Image(Kind.FRAMEBUFFER, name, width, height);
        }

        /** An R8 texture of Y and an RG8 texture of U and V, as a source. */
        public static Image nv12(int y, int uv, int width, int height, Yuv yuv) {
            return new Image(Kind.NV12, y, width, height).chroma(uv, 0, yuv);
        }

        /** An R8 texture of Y and an RG8 texture of V and U, as a source. */
        public static Image nv21(int y, int vu, int width, int height, Yuv yuv) {
            return new Image(Kind.NV21, y, width, height).chroma(vu, 0, yuv);
        }

        /** Three R8 textures, as a source. */
        public static Image i420(int y, int u, int v, int width, int height, Yuv yuv) {
            return new Image(Kind.I420, y, width, height).chroma(u, v, yuv);
        }

        private Image chroma(int secondPlane, int thirdPlane, Yuv yuv) {
            this.secondPlane = secondPlane;
            this.thirdPlane = thirdPlane;
            this.yuv = yuv.ordinal();
            return this;
        }

        /** For a target, the corner of the rectangle to draw to. */
        public Image at(int x, int y) {
            this.x = x;
            this.y = y;
            return this;
        }

        /** Whether row 0 is the picture's bottom, as in whatever OpenGL rendered. */
        public Image flipped(boolean flipped) {
            this.flipped = flipped;
            return this;
        }

        /** Whether it holds linear light, as a float texture may. An sRGB format is found out, unless it is external. */
        public Image linearLight(boolean linearLight) {
            this.linearLight = linearLight;
            return this;
        }

        /** Whether its colours are multiplied by its alpha. */
        public Image premultiplied(boolean premultiplied) {
            this.premultiplied = premultiplied;
            return this;
        }

        /** For a source, the matrix of SurfaceTexture.getTransformMatrix. It is copied. */
        public Image transform(float[] matrix) {
            System.arraycopy(matrix, 0, transform, 0, transform.length);
            return this;
        }

        /** For a source, how it is brought to the shape of the model's input. It is stretched unless this is set. */
        public Image fit(Fit fit) {
            this.fit = fit.number();
            return this;
        }

        /** For a source, the colour around a contained picture, in 0..1. */
        public Image fill(float red, float green, float blue) {
            fill = new float[] {red, green, blue};
            return this;
        }

        /** For a source, the part to use, in its pixels. The angle is in radians, clockwise. */
        public Image crop(float centreX, float centreY, float width, float height, float angle) {
            crop = new float[] {centreX, centreY, width, height, angle};
            isCropped = true;
            return this;
        }

        /** For a source. */
        public Image filter(Filter filter) {
            this.filter = filter.ordinal();
            return this;
        }

        /** For a source, the size to run at if the model takes any, in place of its own or its crop's. */
        public Image resized(int width, int height) {
            resizedWidth = width;
            resizedHeight = height;
            return this;
        }

        /** For a target, how the output is drawn. */
        public Image paint(Paint paint) {
            this.paint = Objects.requireNonNull(paint, "paint");
            return this;
        }

        /** For a target, a plain texture to put behind a cutout, or null. With it, the paint is a cutout. */
        public Image backdrop(Image picture) {
            backdrop = picture;
            return this;
        }

        /** Whether a target stands for the whole source picture, as it does unless this turns that off. */
        public Image mapsBack(boolean mapsBack) {
            this.mapsBack = mapsBack;
            return this;
        }

        /** Sets the axes, channels, scale, mean and std at once. It is copied. */
        public Image encoding(Encoding encoding) {
            this.encoding = encoding.copy();
            return this;
        }

        public Image axes(Axes axes) {
            encoding.axes(axes);
            return this;
        }

        public Image channels(Channels channels) {
            encoding.channels(channels);
            return this;
        }

        /** Style networks want 255. With no scale, mean or std, the numbers are {@link Encoding#automatic}. */
        public Image scale(float scale) {
            encoding.scale(scale);
            return this;
        }

        /** In the model's order of channels. */
        public Image mean(float first, float second, float third) {
            encoding.mean(first, second, third);
            return this;
        }

        /** In the model's order of channels. */
        public Image std(float first, float second, float third) {
            encoding.std(first, second, third);
            return this;
        }
    }
}

package glownet;

import java.io.File;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.Objects;

/**
 * An ONNX or TensorFlow Lite model, ready to run on a {@link Device}. By default that is the current EGL context, which
 * must then be current for every call. Each call restores the OpenGL state that it changed.
 *
 * <p>Failures are {@link GlownetException}s. A method that takes inputs without names takes them in the model's order,
 * without those that are carried or fixed.
 */
public final class Glownet implements AutoCloseable {
    private static final String NO_MODEL = "the model must be the bytes of an .onnx or .tflite file";

    final Handle handle;

    /** Loads the bytes of an ONNX or .tflite file, on the current EGL context. */
    public Glownet(byte[] model) {
        this(model, new Options());
    }

    public Glownet(byte[] model, Options options) {
        Objects.requireNonNull(model, NO_MODEL);
        try (Device device = new Device()) {
            handle = load(device, model, options);
        }
    }

    /** The same on a given device: a headless one, or one that networks share in order to feed each other. */
    public Glownet(Device device, byte[] model, Options options) {
        handle = load(device, Objects.requireNonNull(model, NO_MODEL), options);
    }

    private Glownet(Device device, File model, Options options) {
        String path = model.getPath();
        Objects.requireNonNull(options, "options");
        handle = device.handle.derive("network", address -> Native.openNetwork(address, path, options));
    }

    /** Loads an ONNX or .tflite file, with any files of weights that an ONNX file names in its own folder. */
    public static Glownet open(File model) {
        return open(model, new Options());
    }

    public static Glownet open(File model, Options options) {
        try (Device device = new Device()) {
            return open(device, model, options);
        }
    }

    public static Glownet open(Device device, File model, Options options) {
        return new Glownet(device, Objects.requireNonNull(model, "model"), options);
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
     * Runs each kind of shader on the current context and compares its results with the CPU's. It takes some seconds.
     *
     * @throws GlownetException if any fails, with what a bug report needs
     */
    public static void selfTest() {
        try (Device device = new Device()) {
            device.selfTest();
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

    /** Sets the carried inputs back to their starting values, as you would at a cut in a video. */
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

    /** The same from a frame in memory. */
    public Tensor[] run(FrameSource source) {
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
     * Starts compiling the shaders for {@link #render}, without waiting. Call it again until it returns true. Without
     * KHR_parallel_shader_compile, a driver cannot report progress, so this returns true and the first run may wait.
     */
    public boolean prepare(Image source, Image target) {
        return handle.call(network -> Native.prepare(network, Run.Lists.of(source, target)));
    }

    /** The same for any run. No texture is touched. */
    public boolean prepare(Run run) {
        return handle.call(network -> Native.prepare(network, run.listsFor(handle)));
    }

    /** Issues all OpenGL commands of a run, and does not wait for the GPU. */
    public void submit(Run run) {
        handle.run(network -> Native.submit(network, run.listsFor(handle)));
    }

    /** Starts a run by reading its inputs, and abandons any other. {@link #step} goes on with it. */
    public void begin(Run run) {
        handle.run(network -> Native.begin(network, run.listsFor(handle)));
    }

    /**
     * Issues up to this many more of the run's passes, each a draw or a dispatch, to spread a run over frames.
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
     * A kept or carried output of the latest run, as floats. If it has not arrived, this waits for it and reads no
     * other back. An integer that a float cannot hold exactly is an error, here and in {@code run}.
     */
    public Tensor read(String output) {
        Objects.requireNonNull(output, "output");
        return handle.call(network -> Native.readFloats(network, output));
    }

    /** The same in the output's own type, written to a direct buffer at its position, or to a new one for null. */
    public Tensor read(String output, ByteBuffer into) {
        Objects.requireNonNull(output, "output");
        if (into != null && into.isReadOnly()) {
            throw new IllegalArgumentException("the buffer is read-only");
        }
        ByteBuffer room = into == null ? null : Buffers.remainder(into);
        return handle.call(network -> Native.readBytes(network, output, room));
    }

    /** The mapping for the first picture input of the run that was last begun or prepared, or null if it has none. */
    public Mapping mapping() {
        return handle.call(Native::mapping);
    }

    /** The width and height of a drawn output before it is resized to its target, in the latest or prepared run. */
    public int[] drawnSize(String output) {
        Objects.requireNonNull(output, "output");
        return handle.call(network -> Native.drawnSize(network, output));
    }

    /**
     * Spends about this long on timing variants of the shaders for a source of this size, the slowest layers first, and
     * keeps the fastest. Call it again, between frames for instance, until it returns 0. The texture is not read. With
     * a cache folder, later networks start from the results so far.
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

    /** Tells glownet that the context is gone, so that closing this cannot delete a new context's objects. */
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
        private Precision precision;
        private boolean fragmentShaders;
        private String cacheFolder;
        private InputShape[] inputShapes = {};
        private String[] keptTensors = {};

        /** Which numbers have 16 bits. Unless this is set, none do. */
        public Options precision(Precision precision) {
            this.precision = Objects.requireNonNull(precision, "precision");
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
         * Gives an input of a .tflite file another shape than it was saved with, as LiteRT's resizeInput does. The
         * outputs' shapes are worked out anew. Loading fails if a layer cannot take the new shape.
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

        /** Makes the tensors with these names in the model's file further outputs, after the model's own. */
        public Options keepTensors(String... names) {
            keptTensors = names.clone();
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
        /** The floats are converted to the type that the model takes. Integers are exact up to 2^24. */
        public final float[] data;
        /** A direct buffer, little-endian. */
        public final ByteBuffer bytes;
        public final DType type;

        public Tensor(int[] shape, float[] data) {
            this(DType.F32, shape, Objects.requireNonNull(data, "data"), null);
        }

        /** Copies the buffer from its position to its limit. The position does not move. */
        public Tensor(int[] shape, FloatBuffer data) {
            this(shape, new float[data.remaining()]);
            data.duplicate().get(this.data);
        }

        /** Uses a direct buffer from its position to its limit. It is read each time that the tensor is used. */
        public Tensor(DType type, int[] shape, ByteBuffer bytes) {
            this(type, shape, null, Buffers.remainder(bytes));
        }

        /** For native code, which has filled the start of the buffer. */
        private Tensor(String type, int[] shape, ByteBuffer bytes, int length) {
            // Android 7 has no ByteBuffer.limit that returns a ByteBuffer.
            this(DType.valueOf(type), shape, (ByteBuffer) ((Buffer) bytes).limit(length));
        }

        private Tensor(DType type, int[] shape, float[] data, ByteBuffer bytes) {
            this.type = Objects.requireNonNull(type, "type");
            this.shape = Objects.requireNonNull(shape, "shape");
            this.data = data;
            this.bytes = bytes;
        }
    }

    /** The order of a picture's axes in a tensor. AUTO means NCHW if that gives at most 4 channels, or else NHWC. */
    public enum Axes { AUTO, NCHW, NHWC }

    /** What a model's channels hold. With RGB, a model of one channel is given red. */
    public enum Channels { RGB, BGR, LUMA }

    /**
     * A texture or framebuffer with its {@link Encoding}, either as the source of an input or as the target that an
     * output is drawn to. Each setter changes this image and returns it.
     */
    public static final class Image {
        private enum Kind { TEXTURE, EXTERNAL_TEXTURE, FRAMEBUFFER, NV12, NV21, I420 }

        private final Kind kind;
        private final int name, width, height;
        private int x, y, resizedWidth, resizedHeight, secondPlane, thirdPlane;
        private boolean flipped, linearLight, premultiplied, isUnmapped;
        private Encoding encoding = Encoding.automatic();
        // Each of these is null until it is set, which leaves the native library's default in place.
        private float[] transform, fill, crop;
        private Fit fit;
        private Filter filter;
        private Yuv yuv;
        private Paint paint;
        private Image backdrop;

        private Image(Kind kind, int name, int width, int height) {
            this.kind = kind;
            this.name = name;
            this.width = width;
            this.height = height;
        }

        /** A GL_TEXTURE_2D. A model that takes pictures of any size runs at the size of its source. */
        public static Image texture(int name, int width, int height) {
            return new Image(Kind.TEXTURE, name, width, height);
        }

        /** A GL_TEXTURE_EXTERNAL_OES, as a source. For a SurfaceTexture, set its transform, and set flipped. */
        public static Image external(int name, int width, int height) {
            return new Image(Kind.EXTERNAL_TEXTURE, name, width, height);
        }

        /** A framebuffer, as a target. 0 is the window, for which you should set flipped. */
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
            this.yuv = Objects.requireNonNull(yuv, "yuv");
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

        /** Whether its colours are linear. glownet detects an sRGB format by itself, except in an external texture. */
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
            float[] copy = new float[16];
            System.arraycopy(matrix, 0, copy, 0, copy.length);
            transform = copy;
            return this;
        }

        /** For a source, how it is brought to the shape of the model's input. It is stretched unless this is set. */
        public Image fit(Fit fit) {
            this.fit = Objects.requireNonNull(fit, "fit");
            return this;
        }

        /** For a source, the colour around the picture with {@link Fit#CONTAIN}, in 0..1. */
        public Image fill(float red, float green, float blue) {
            fill = new float[] {red, green, blue};
            return this;
        }

        /** For a source, the part to use, in its pixels. The angle is in radians, clockwise. */
        public Image crop(float centreX, float centreY, float width, float height, float angle) {
            crop = new float[] {centreX, centreY, width, height, angle};
            return this;
        }

        /** For a source, how it is shrunk. */
        public Image filter(Filter filter) {
            this.filter = Objects.requireNonNull(filter, "filter");
            return this;
        }

        /** For a source, the size to run at in place of its own or its crop's, if the model takes any size. */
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

        /** For a target, a plain texture to put behind a cutout, or null. It makes the paint a cutout. */
        public Image backdrop(Image picture) {
            backdrop = picture;
            return this;
        }

        /** For a target, whether the source's fit and crop are undone, so that the two line up. By default they are. */
        public Image mapsBack(boolean mapsBack) {
            isUnmapped = !mapsBack;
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

        /** Style networks need 255. With no scale, mean or std, the encoding is {@link Encoding#automatic}. */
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

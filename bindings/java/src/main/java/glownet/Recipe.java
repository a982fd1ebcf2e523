package glownet;

import java.util.Objects;

/** How a processor turns a frame into a picture. Each setter changes this recipe and returns it. */
public final class Recipe {
    // Each of these is null or 0 until it is set, which leaves the native library's default in place.
    private Encoding input, output;
    private String outputName;
    private Fit fit;
    private int tile;
    private float[] fill;
    private Paint paint;
    private Frame backdrop;
    private long memory;

    /** Its encodings are {@link Encoding#automatic}. */
    public Recipe() {}

    /** The encoding of the model's input. It is copied. */
    public Recipe input(Encoding encoding) {
        input = encoding.copy();
        return this;
    }

    /** The encoding of the model's output. It is copied. */
    public Recipe output(Encoding encoding) {
        output = encoding.copy();
        return this;
    }

    /** The output to draw, or null for the first that is a picture. */
    public Recipe outputName(String outputName) {
        this.outputName = outputName;
        return this;
    }

    /** Unless this is set, a frame is stretched, or cut into tiles for an upscaler of fixed size. */
    public Recipe fit(Fit fit) {
        this.fit = Objects.requireNonNull(fit, "fit");
        return this;
    }

    /** The colour around the picture with {@link Fit#CONTAIN}, in 0..1. */
    public Recipe fill(float red, float green, float blue) {
        fill = new float[] {red, green, blue};
        return this;
    }

    public Recipe paint(Paint paint) {
        this.paint = Objects.requireNonNull(paint, "paint");
        return this;
    }

    /** A picture to put behind a cutout, scaled to cover each frame, or null. It makes the paint a cutout. */
    public Recipe backdrop(Frame picture) {
        backdrop = picture;
        return this;
    }

    /**
     * The GPU memory that a frame may take. A frame that needs more is cut into tiles, or refused if the model does not
     * allow that. Unless this is set, glownet uses its default budget.
     */
    public Recipe memory(long bytes) {
        requirePositive(bytes, "memory");
        memory = bytes;
        return this;
    }

    /** Always cuts frames into tiles, of about this many pixels a side, not counting their overlap. */
    public Recipe tile(int pixels) {
        requirePositive(pixels, "a tile's side");
        tile = pixels;
        return this;
    }

    static void requirePositive(long number, String what) {
        if (number <= 0) {
            throw new IllegalArgumentException(what + " must be positive, not " + number);
        }
    }
}

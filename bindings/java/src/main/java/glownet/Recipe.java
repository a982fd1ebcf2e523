package glownet;

import java.util.Objects;

/** How a processor turns a frame into a picture. Each setter changes this recipe and returns it. */
public final class Recipe {
    private Encoding input = Encoding.automatic(), output = Encoding.automatic();
    private String outputName;
    private int fit, tile;
    private float[] fill = new float[3];
    private Paint paint = Paint.colours();
    private Frame backdrop;
    private long memory;

    /** Its encodings are {@link Encoding#automatic}. */
    public Recipe() {}

    /** How the model wants its colours. It is copied. */
    public Recipe input(Encoding encoding) {
        input = encoding.copy();
        return this;
    }

    /** How the model gives its colours. It is copied. */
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
        this.fit = fit.number();
        return this;
    }

    /** The colour around a contained picture, in 0..1. */
    public Recipe fill(float red, float green, float blue) {
        fill = new float[] {red, green, blue};
        return this;
    }

    public Recipe paint(Paint paint) {
        this.paint = Objects.requireNonNull(paint, "paint");
        return this;
    }

    /** A picture to put behind a cutout, scaled to cover each frame, or null. With it, the paint is a cutout. */
    public Recipe backdrop(Frame picture) {
        backdrop = picture;
        return this;
    }

    /**
     * The GPU memory that a frame may take. One that needs more is cut into tiles, or refused if it cannot be. Unless
     * this is set, tiles begin at 768 MiB, or at 4 GiB on a software driver and where they would not be exact.
     */
    public Recipe memory(long bytes) {
        requirePositive(bytes, "memory");
        memory = bytes;
        return this;
    }

    /** Always cuts frames into tiles, of about this many pixels a side, margins not counted. */
    public Recipe tile(int pixels) {
        requirePositive(pixels, "a tile's side");
        tile = pixels;
        return this;
    }

    private static void requirePositive(long number, String what) {
        if (number <= 0) {
            throw new IllegalArgumentException(what + " must be positive, not " + number);
        }
    }
}

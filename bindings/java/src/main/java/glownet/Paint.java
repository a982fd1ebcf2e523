package glownet;

/** How an output is drawn. Each setter changes this paint and returns it. */
public final class Paint {
    /** In the order of the C interface's GlownetPaintKind. */
    private enum Kind { COLOURS, COLOUR_MAP, CLASSES, CUTOUT, CUTOUT_OVER_COLOUR, CUTOUT_OVER_BLUR }

    /** In the order of GlownetRange. */
    private enum Range { ENCODED, GIVEN, AUTO }

    private final int kind;
    private final int[] palette;
    private float[] backdrop = new float[3];
    private float blur, low, high;
    private int channel, range = Range.ENCODED.ordinal();
    private boolean hasChannel;

    private Paint(Kind kind, int... palette) {
        this.kind = kind.ordinal();
        this.palette = palette.clone();
    }

    /** The channels are colours, and one alone is grey. This is the default. */
    public static Paint colours() {
        return new Paint(Kind.COLOURS);
    }

    /** One channel runs through up to 32 colours, each 0xRRGGBB. With none, it takes a palette for depth. */
    public static Paint colourMap(int... palette) {
        return new Paint(Kind.COLOUR_MAP, palette);
    }

    /** Each class has one of up to 32 colours, each 0xRRGGBB. With none, it takes a palette for classes. */
    public static Paint classes(int... palette) {
        return new Paint(Kind.CLASSES, palette);
    }

    /** The source is drawn, with the output as its alpha. */
    public static Paint cutout() {
        return new Paint(Kind.CUTOUT);
    }

    /** The cutout, over a colour in 0..1. */
    public static Paint cutoutOverColour(float red, float green, float blue) {
        Paint paint = new Paint(Kind.CUTOUT_OVER_COLOUR);
        paint.backdrop = new float[] {red, green, blue};
        return paint;
    }

    /** The cutout, over the source blurred by a Gaussian with this deviation in its pixels. */
    public static Paint cutoutOverBlur(float deviation) {
        Paint paint = new Paint(Kind.CUTOUT_OVER_BLUR);
        paint.blur = deviation;
        return paint;
    }

    /** Draws only this channel of the output. */
    public Paint channel(int channel) {
        this.channel = channel;
        hasChannel = true;
        return this;
    }

    /** The numbers that are black and white, in place of what the encoding says. */
    public Paint range(float low, float high) {
        this.low = low;
        this.high = high;
        range = Range.GIVEN.ordinal();
        return this;
    }

    /** The least number of each frame is black, and the greatest white. */
    public Paint autoRange() {
        range = Range.AUTO.ordinal();
        return this;
    }
}

package glownet;

/** How an output is drawn. Each setter changes this paint and returns it. */
public final class Paint {
    private enum Kind { COLOURS, COLOUR_MAP, CLASSES, CUTOUT, CUTOUT_OVER_COLOUR, CUTOUT_OVER_BLUR }

    private enum Range { GIVEN, AUTO }

    private final Kind kind;
    private final int[] palette;
    private float[] backdrop;
    private float blur, low, high;
    /** Null until a range is set. */
    private Range range;
    private int channel;
    private boolean hasChannel;

    private Paint(Kind kind, int... palette) {
        this.kind = kind;
        this.palette = palette.clone();
    }

    /** The output's channels are drawn as colours, and a single channel as grey. This is the default. */
    public static Paint colours() {
        return new Paint(Kind.COLOURS);
    }

    /** One channel's values are spread over up to 32 colours, each 0xRRGGBB. With none, a palette for depth is used. */
    public static Paint colourMap(int... palette) {
        return new Paint(Kind.COLOUR_MAP, palette);
    }

    /** Each pixel gets its class's colour, from up to 32 of the form 0xRRGGBB. With none, built-in ones are used. */
    public static Paint classes(int... palette) {
        return new Paint(Kind.CLASSES, palette);
    }

    /** The source is drawn, with the output as its alpha. */
    public static Paint cutout() {
        return new Paint(Kind.CUTOUT);
    }

    /** The source where the output is high, and this colour, in 0..1, elsewhere. */
    public static Paint cutoutOverColour(float red, float green, float blue) {
        Paint paint = new Paint(Kind.CUTOUT_OVER_COLOUR);
        paint.backdrop = new float[] {red, green, blue};
        return paint;
    }

    /** The source where the output is high, and elsewhere its Gaussian blur, with this deviation in its pixels. */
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

    /** The output's numbers that are drawn as black and as white, in place of what the encoding says. */
    public Paint range(float low, float high) {
        this.low = low;
        this.high = high;
        range = Range.GIVEN;
        return this;
    }

    /** The least number of each frame is black, and the greatest white. */
    public Paint autoRange() {
        range = Range.AUTO;
        return this;
    }
}

package glownet;

/** One of a model's inputs or outputs. */
public final class Port {
    public final String name;
    /** Null if the model does not declare it, which is allowed for an output. */
    public final DType type;
    /** An extent of -1 is decided when the model runs. Null if the model leaves even the rank open. */
    public final int[] shape;
    /**
     * What its integers stand for: {@code number = (integer - zeroPoint) * scale}. Unless a .tflite file has quantised it,
     * they are 1 and 0.
     */
    public final float scale;
    public final int zeroPoint;
    /** The scale, three means and three deviations. */
    private final float[] encoding;

    Port(String name, int type, int[] shape, float scale, int zeroPoint, float[] encoding) {
        this.name = name;
        this.type = DType.of(type);
        this.shape = shape;
        this.scale = scale;
        this.zeroPoint = zeroPoint;
        this.encoding = encoding;
    }

    /** How an input is given a picture by default. For a quantised input it gives the integers. */
    public Encoding encoding() {
        return Encoding.unit().withNumbers(encoding);
    }
}

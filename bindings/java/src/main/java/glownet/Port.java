package glownet;

/** One of a model's inputs or outputs. */
public final class Port {
    public final String name;
    /** Null if the model does not declare it, which is allowed for an output. */
    public final DType type;
    /** An axis of -1 gets its size when the model runs. Null if the model leaves even the rank open. */
    public final int[] shape;
    /**
     * Its quantisation: {@code number = (integer - zeroPoint) * scale}. If it is not quantised, the scale is 1 and the
     * zero point 0.
     */
    public final float scale;
    public final int zeroPoint;
    /** The numbers of {@link #encoding}, as {@link Encoding#withNumbers} takes them. */
    private final float[] encoding;

    Port(String name, String type, int[] shape, float scale, int zeroPoint, float[] encoding) {
        this.name = name;
        this.type = type == null ? null : DType.valueOf(type);
        this.shape = shape;
        this.scale = scale;
        this.zeroPoint = zeroPoint;
        this.encoding = encoding;
    }

    /** The encoding that glownet chooses for this input by default. It includes any quantisation. */
    public Encoding encoding() {
        return Encoding.unit().withNumbers(encoding);
    }
}

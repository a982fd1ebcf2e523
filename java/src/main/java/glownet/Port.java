package glownet;

/** One of a model's inputs or outputs. */
public final class Port {
    public final String name;
    /** Null if the model does not declare it, which is allowed for an output. */
    public final DType type;
    /** An extent of -1 is decided when the model runs. Null if the model leaves even the rank open. */
    public final int[] shape;

    Port(String name, int type, int[] shape) {
        this.name = name;
        this.type = DType.of(type);
        this.shape = shape;
    }
}

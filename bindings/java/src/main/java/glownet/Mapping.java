package glownet;

/** Converts points in pixels, such as landmarks, between a model's input and its source picture. */
public final class Mapping {
    /** The size of the model's input, with any padding. */
    public final int inputWidth, inputHeight;
    /** Matrices of two rows and three columns, which the native library has worked out. */
    private final float[] toSource, toInput;

    Mapping(int inputWidth, int inputHeight, float[] toSource, float[] toInput) {
        this.inputWidth = inputWidth;
        this.inputHeight = inputHeight;
        this.toSource = toSource;
        this.toInput = toInput;
    }

    /** The x and y in the source of a point of the model's input. */
    public float[] toSource(float x, float y) {
        return map(toSource, x, y);
    }

    /** The x and y in the model's input of a point of the source. */
    public float[] toInput(float x, float y) {
        return map(toInput, x, y);
    }

    private static float[] map(float[] matrix, float x, float y) {
        return new float[] {matrix[0] * x + matrix[1] * y + matrix[2], matrix[3] * x + matrix[4] * y + matrix[5]};
    }
}

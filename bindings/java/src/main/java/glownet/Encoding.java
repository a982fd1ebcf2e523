package glownet;

/**
 * How a model's numbers stand for colours in 0..1: {@code number = (colour * scale - mean) / std}. For a quantised
 * input or output, the numbers are its integers. Each setter changes this encoding and returns it.
 */
public final class Encoding {
    private int axes, channels;
    /** 0 leaves the numbers to the model. */
    private float scale;
    private float[] mean = {0, 0, 0}, std = {1, 1, 1};

    private Encoding() {}

    /**
     * RGB, with the numbers left to the model, which is the default: what a .tflite file says, with its quantisation, bytes
     * for plain integers, and otherwise 0..1. With a scale, a mean or a deviation of your own, it starts from 0..1.
     */
    public static Encoding automatic() {
        return new Encoding();
    }

    /** RGB in 0..1. */
    public static Encoding unit() {
        return automatic().scale(1);
    }

    /** RGB in 0..255, as style networks have it. */
    public static Encoding bytes() {
        return unit().scale(255);
    }

    /** RGB in -1..1. */
    public static Encoding signed() {
        return unit().mean(0.5f, 0.5f, 0.5f).std(0.5f, 0.5f, 0.5f);
    }

    /** RGB with ImageNet's mean and standard deviation. */
    public static Encoding imagenet() {
        return unit().mean(0.485f, 0.456f, 0.406f).std(0.229f, 0.224f, 0.225f);
    }

    public Encoding axes(Glownet.Axes axes) {
        this.axes = axes.ordinal();
        return this;
    }

    public Encoding channels(Glownet.Channels channels) {
        this.channels = channels.ordinal();
        return this;
    }

    public Encoding scale(float scale) {
        this.scale = scale;
        return this;
    }

    /** In the model's order of channels. */
    public Encoding mean(float first, float second, float third) {
        mean = new float[] {first, second, third};
        return this;
    }

    /** In the model's order of channels. */
    public Encoding std(float first, float second, float third) {
        std = new float[] {first, second, third};
        return this;
    }

    /** Turns an encoding of real numbers into that of the integers which stand for them in a port. */
    public Encoding quantised(Port port) {
        return withNumbers(Native.quantised(this, port.scale, port.zeroPoint));
    }

    /** From the scale, three means and three deviations. */
    Encoding withNumbers(float[] numbers) {
        return scale(numbers[0]).mean(numbers[1], numbers[2], numbers[3]).std(numbers[4], numbers[5], numbers[6]);
    }

    Encoding copy() {
        Encoding copy = unit().scale(scale).mean(mean[0], mean[1], mean[2]).std(std[0], std[1], std[2]);
        copy.axes = axes;
        copy.channels = channels;
        return copy;
    }
}

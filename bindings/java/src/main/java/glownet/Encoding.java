package glownet;

import java.util.Objects;

/**
 * How a colour in 0..1 becomes one of the model's numbers: {@code number = (colour * scale - mean) / std}. An output is
 * drawn by the inverse. For a quantised input or output, the numbers are its integers. Each setter changes this
 * encoding and returns it.
 */
public final class Encoding {
    /** The encodings whose numbers the native library has. */
    private enum Preset { AUTOMATIC, UNIT, BYTES, SIGNED, IMAGENET }

    private Preset preset;
    // The other fields are changes to the preset. One that is null changes nothing.
    private Glownet.Axes axes;
    private Glownet.Channels channels;
    private boolean hasScale;
    private float scale;
    private float[] mean, std;

    private Encoding(Preset preset) {
        this.preset = preset;
    }

    /**
     * The default, with which glownet chooses: what a .tflite file's metadata and quantisation say, 0..255 for plain
     * integers, and otherwise 0..1. Once you set a scale, a mean or a deviation, the rest are those of {@link #unit}.
     */
    public static Encoding automatic() {
        return new Encoding(Preset.AUTOMATIC);
    }

    /** RGB in 0..1. */
    public static Encoding unit() {
        return new Encoding(Preset.UNIT);
    }

    /** RGB in 0..255, as style networks have it. */
    public static Encoding bytes() {
        return new Encoding(Preset.BYTES);
    }

    /** RGB in -1..1. */
    public static Encoding signed() {
        return new Encoding(Preset.SIGNED);
    }

    /** RGB with ImageNet's mean and standard deviation. */
    public static Encoding imagenet() {
        return new Encoding(Preset.IMAGENET);
    }

    public Encoding axes(Glownet.Axes axes) {
        this.axes = Objects.requireNonNull(axes, "axes");
        return this;
    }

    public Encoding channels(Glownet.Channels channels) {
        this.channels = Objects.requireNonNull(channels, "channels");
        return this;
    }

    public Encoding scale(float scale) {
        // A scale of 1 must mean 0..1, although that is also the scale that the automatic preset starts with.
        if (preset == Preset.AUTOMATIC) {
            preset = Preset.UNIT;
        }
        this.scale = scale;
        hasScale = true;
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

    /** Changes the encoding of a float model into the one for the integers of its quantised version's port. */
    public Encoding quantised(Port port) {
        return withNumbers(Native.quantised(this, port.scale, port.zeroPoint));
    }

    /** Sets the scale, the three means and the three deviations, in that order. */
    Encoding withNumbers(float[] numbers) {
        return scale(numbers[0]).mean(numbers[1], numbers[2], numbers[3]).std(numbers[4], numbers[5], numbers[6]);
    }

    Encoding copy() {
        Encoding copy = new Encoding(preset);
        copy.hasScale = hasScale;
        copy.scale = scale;
        copy.mean = mean;
        copy.std = std;
        copy.axes = axes;
        copy.channels = channels;
        return copy;
    }
}

package glownet;

import java.util.Objects;

/**
 * A frame in memory as the input of a run. It is uploaded, and then cropped, resized and encoded on the GPU, as a
 * texture would be. Each setter changes this source and returns it.
 */
public final class FrameSource {
    private final Frame frame;
    // Each of these is null until it is set, which leaves the native library's default in place.
    private Encoding encoding;
    private Fit fit;
    private float[] fill, crop;

    public FrameSource(Frame frame) {
        this.frame = Objects.requireNonNull(frame, "frame");
    }

    /** How colours become the model's numbers. The encoding is copied. */
    public FrameSource encoding(Encoding encoding) {
        this.encoding = encoding.copy();
        return this;
    }

    /** As {@link Glownet.Image#fit}. */
    public FrameSource fit(Fit fit) {
        this.fit = Objects.requireNonNull(fit, "fit");
        return this;
    }

    /** As {@link Glownet.Image#fill}. */
    public FrameSource fill(float red, float green, float blue) {
        fill = new float[] {red, green, blue};
        return this;
    }

    /** As {@link Glownet.Image#crop}. */
    public FrameSource crop(float centreX, float centreY, float width, float height, float angle) {
        crop = new float[] {centreX, centreY, width, height, angle};
        return this;
    }
}

import glownet.Fit;
import glownet.Glownet;
import glownet.Glownet.Image;
import glownet.Paint;

/** Blurs all but the people, from one texture into another. Use it where your EGL context is current. */
public final class BackgroundBlur implements AutoCloseable {
    /** The blur's deviation, in pixels of the frame. */
    private static final float BLUR = 12;

    private final Glownet segmenter;

    /** The model takes RGB in 0..1 and gives a mask, as MediaPipe's selfie segmentation does. */
    public BackgroundBlur(byte[] onnx) {
        segmenter = new Glownet(onnx);
    }

    /**
     * Call it for each frame. Nothing leaves the GPU.
     *
     * @return false if the shaders are still being compiled, and nothing was drawn
     */
    public boolean draw(int frameTexture, int resultTexture, int width, int height) {
        Image frame = Image.texture(frameTexture, width, height).fit(Fit.CONTAIN);
        Image result = Image.texture(resultTexture, width, height).paint(Paint.cutoutOverBlur(BLUR));
        if (!segmenter.prepare(frame, result)) {
            return false;
        }
        segmenter.render(frame, result);
        return true;
    }

    @Override
    public void close() {
        segmenter.close();
    }
}

package glownet.camera;

import glownet.Encoding;
import glownet.Fit;
import glownet.Glownet.Image;
import glownet.Paint;

/** What the app can do to the camera's picture. */
enum Effect {
    STYLE("starry.onnx") {
        @Override
        void setUp(Image camera, int width, int height, Image screen) {
            camera.resized(width * 3 / 4, height * 3 / 4).encoding(Encoding.bytes());
            screen.encoding(Encoding.bytes());
        }
    },
    /** Its model does not come with the app; see docs/android.md. */
    BLUR("segmenter.tflite") {
        @Override
        void setUp(Image camera, int width, int height, Image screen) {
            camera.fit(Fit.CONTAIN);
            screen.paint(Paint.cutoutOverBlur(12));
        }
    };

    /** The model's name among the assets. */
    final String asset;

    Effect(String asset) {
        this.asset = asset;
    }

    /** The size is that of the camera's picture, upright. */
    abstract void setUp(Image camera, int width, int height, Image screen);

    Effect next() {
        return values()[(ordinal() + 1) % values().length];
    }
}

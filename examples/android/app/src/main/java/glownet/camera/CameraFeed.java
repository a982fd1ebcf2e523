package glownet.camera;

import android.graphics.SurfaceTexture;
import android.hardware.Camera;
import java.io.IOException;

/** Sends a camera's frames to a texture, the right way up. It uses the old camera API, which is a few lines. */
@SuppressWarnings("deprecation")
final class CameraFeed implements AutoCloseable {
    /** A size that every camera has, as its sensor lies. */
    static final int WIDTH = 640, HEIGHT = 480;

    private final Camera.CameraInfo info = new Camera.CameraInfo();
    private final Camera camera;

    /** Opens the front camera, or else the last. {@code rotation} is as for {@link #turn}. */
    CameraFeed(SurfaceTexture frames, int rotation) throws IOException {
        int id = -1;
        do {
            Camera.getCameraInfo(++id, info);
        } while (!facesUser() && id + 1 < Camera.getNumberOfCameras());
        camera = Camera.open(id);
        try {
            Camera.Parameters parameters = camera.getParameters();
            parameters.setPreviewSize(WIDTH, HEIGHT);
            camera.setParameters(parameters);
            turn(rotation);
            camera.setPreviewTexture(frames);
            camera.startPreview();
        } catch (IOException | RuntimeException error) {
            camera.release();
            throw error;
        }
    }

    private boolean facesUser() {
        return info.facing == Camera.CameraInfo.CAMERA_FACING_FRONT;
    }

    /** Follows Display.getRotation, which counts quarter turns. It reaches glownet in the texture's transform. */
    void turn(int rotation) {
        // A front camera's picture is mirrored before it is turned.
        int sensor = facesUser() ? -info.orientation : info.orientation;
        camera.setDisplayOrientation(Math.floorMod(sensor - 90 * rotation, 360));
    }

    @Override
    public void close() {
        camera.release();
    }
}

package glownet.camera;

import android.Manifest;
import android.app.Activity;
import android.content.pm.PackageManager;
import android.graphics.SurfaceTexture;
import android.hardware.Camera;
import android.opengl.GLES20;
import android.opengl.GLSurfaceView;
import android.widget.Toast;
import glownet.Glownet;
import glownet.Glownet.Image;
import java.io.IOException;
import java.io.InputStream;
import javax.microedition.khronos.egl.EGLConfig;
import javax.microedition.khronos.opengles.GL10;

/** Shows the camera in the style of The Starry Night. It uses the old camera API, which is a few lines. */
@SuppressWarnings("deprecation")
public final class CameraActivity extends Activity implements GLSurfaceView.Renderer {
    /** The size that the network runs at: the camera's 640x480, upright and made smaller. */
    private static final int WIDTH = 360, HEIGHT = 480;

    // Of the main thread.
    private GLSurfaceView view;
    private Camera camera;

    // Of the OpenGL thread.
    private final float[] transform = new float[16];
    private Glownet network;
    private SurfaceTexture frames;
    private Image source, target;

    @Override
    protected void onResume() {
        super.onResume();
        if (checkSelfPermission(Manifest.permission.CAMERA) != PackageManager.PERMISSION_GRANTED) {
            if (!isFinishing()) {
                requestPermissions(new String[] {Manifest.permission.CAMERA}, 0);
            }
        } else if (view == null) {
            view = new GLSurfaceView(this);
            view.setEGLContextClientVersion(3);
            view.setRenderer(this);
            view.setRenderMode(GLSurfaceView.RENDERMODE_WHEN_DIRTY);
            setContentView(view);
        } else {
            view.onResume();
        }
    }

    @Override
    public void onRequestPermissionsResult(int request, String[] permissions, int[] results) {
        if (results.length > 0 && results[0] != PackageManager.PERMISSION_GRANTED) {
            fail("This app needs the camera.");
        }
    }

    @Override
    protected void onPause() {
        stopCamera();
        if (view != null) {
            // Pausing destroys the context, and resuming calls onSurfaceCreated with a new one.
            view.queueEvent(this::releaseGl);
            view.onPause();
        }
        super.onPause();
    }

    private void startCamera(SurfaceTexture texture) {
        stopCamera();
        if (texture.isReleased()) {
            return;
        }
        try {
            Camera.CameraInfo info = new Camera.CameraInfo();
            Camera.getCameraInfo(0, info);
            camera = Camera.open(0);
            Camera.Parameters parameters = camera.getParameters();
            parameters.setPreviewSize(640, 480);
            camera.setParameters(parameters);
            // This rotation reaches glownet in the texture's transform.
            boolean front = info.facing == Camera.CameraInfo.CAMERA_FACING_FRONT;
            camera.setDisplayOrientation(front ? (360 - info.orientation) % 360 : info.orientation);
            camera.setPreviewTexture(texture);
            camera.startPreview();
        } catch (IOException | RuntimeException error) {
            fail("The camera does not start: " + error.getMessage());
        }
    }

    private void stopCamera() {
        if (camera != null) {
            camera.release();
            camera = null;
        }
    }

    private void fail(String message) {
        runOnUiThread(() -> {
            Toast.makeText(this, message, Toast.LENGTH_LONG).show();
            finish();
        });
    }

    private void releaseGl() {
        if (network != null) {
            // Its objects go with the context, which is about to be destroyed or already has been.
            network.markLost();
            network.close();
            network = null;
            frames.release();
        }
    }

    @Override
    public void onSurfaceCreated(GL10 unused, EGLConfig config) {
        releaseGl();
        try (InputStream onnx = getAssets().open("starry.onnx")) {
            Glownet.Options options = new Glownet.Options().halfPrecision(true).cacheFolder(getCodeCacheDir().getPath());
            network = new Glownet(onnx.readAllBytes(), options);
        } catch (IOException | RuntimeException error) {
            fail(error.getMessage());
            return;
        }
        int[] name = new int[1];
        GLES20.glGenTextures(1, name, 0);
        source = Image.external(name[0], WIDTH, HEIGHT).flipped(true).scale(255);
        SurfaceTexture texture = new SurfaceTexture(name[0]);
        texture.setOnFrameAvailableListener(ignored -> view.requestRender());
        frames = texture;
        runOnUiThread(() -> startCamera(texture));
    }

    @Override
    public void onSurfaceChanged(GL10 unused, int width, int height) {
        int shown = width * HEIGHT / WIDTH;
        target = Image.framebuffer(0, width, shown).at(0, (height - shown) / 2).flipped(true).scale(255);
    }

    @Override
    public void onDrawFrame(GL10 unused) {
        GLES20.glClear(GLES20.GL_COLOR_BUFFER_BIT);
        if (network == null) {
            return;
        }
        frames.updateTexImage();
        if (frames.getTimestamp() == 0) {
            return;
        }
        frames.getTransformMatrix(transform);
        try {
            network.render(source.transform(transform), target);
        } catch (RuntimeException error) {
            releaseGl();
            fail(error.getMessage());
        }
    }
}

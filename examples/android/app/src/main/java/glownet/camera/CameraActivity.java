package glownet.camera;

import android.Manifest;
import android.app.Activity;
import android.content.pm.PackageManager;
import android.graphics.SurfaceTexture;
import android.hardware.display.DisplayManager;
import android.os.Bundle;
import android.view.TextureView;
import android.widget.Toast;
import java.io.IOException;

/** Shows the camera in the style of The Starry Night, or with its background blurred. A tap changes between them. */
public final class CameraActivity extends Activity implements Renderer.Listener, DisplayManager.DisplayListener {
    private Renderer renderer;
    private Effect effect = Effect.STYLE;
    private SurfaceTexture frames;
    private CameraFeed camera;
    private boolean isInFront;

    @Override
    protected void onCreate(Bundle saved) {
        super.onCreate(saved);
        renderer = new Renderer(getApplicationContext(), this);
        renderer.show(effect);
        TextureView view = new TextureView(this);
        view.setSurfaceTextureListener(renderer);
        view.setOnClickListener(ignored -> {
            effect = effect.next();
            renderer.show(effect);
        });
        setContentView(view);
        if (!mayUseCamera()) {
            requestPermissions(new String[] {Manifest.permission.CAMERA}, 0);
        }
    }

    @Override
    public void onRequestPermissionsResult(int request, String[] permissions, int[] results) {
        if (results.length > 0 && results[0] != PackageManager.PERMISSION_GRANTED) {
            fail("This app needs the camera.");
        }
        startCamera();
    }

    @Override
    protected void onResume() {
        super.onResume();
        isInFront = true;
        // Half a turn is no change of configuration, so only this listener hears of it.
        getSystemService(DisplayManager.class).registerDisplayListener(this, null);
        startCamera();
    }

    /** The renderer keeps its context and its network, and merely gets no more frames. */
    @Override
    protected void onPause() {
        isInFront = false;
        getSystemService(DisplayManager.class).unregisterDisplayListener(this);
        if (camera != null) {
            camera.close();
            camera = null;
        }
        super.onPause();
    }

    @Override
    protected void onDestroy() {
        renderer.quit();
        super.onDestroy();
    }

    @Override
    public void onDisplayChanged(int display) {
        if (camera != null) {
            camera.turn(rotation());
        }
    }

    @Override
    public void onDisplayAdded(int display) {}

    @Override
    public void onDisplayRemoved(int display) {}

    @Override
    public void onReady(SurfaceTexture texture) {
        runOnUiThread(() -> {
            frames = texture;
            startCamera();
        });
    }

    @Override
    public void onMissingModel(Effect missing) {
        runOnUiThread(() -> tell("Build the app with " + missing.asset + " among its assets."));
    }

    @Override
    public void onFailure(RuntimeException error) {
        runOnUiThread(() -> fail(error.toString()));
    }

    private boolean mayUseCamera() {
        return checkSelfPermission(Manifest.permission.CAMERA) == PackageManager.PERMISSION_GRANTED;
    }

    /** Activity.getDisplay needs Android 11. */
    @SuppressWarnings("deprecation")
    private int rotation() {
        return getWindowManager().getDefaultDisplay().getRotation();
    }

    private void startCamera() {
        if (camera != null || frames == null || !isInFront || !mayUseCamera()) {
            return;
        }
        try {
            camera = new CameraFeed(frames, rotation());
        } catch (IOException | RuntimeException error) {
            fail("The camera does not start: " + error.getMessage());
        }
    }

    private void tell(String message) {
        Toast.makeText(this, message, Toast.LENGTH_LONG).show();
    }

    private void fail(String message) {
        tell(message);
        finish();
    }
}

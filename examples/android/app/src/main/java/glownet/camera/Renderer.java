package glownet.camera;

import android.content.Context;
import android.graphics.SurfaceTexture;
import android.opengl.GLES20;
import android.os.Handler;
import android.os.HandlerThread;
import android.view.TextureView;
import glownet.Glownet;
import glownet.Glownet.Image;
import glownet.Precision;
import java.io.DataInputStream;
import java.io.IOException;

/**
 * Draws the camera's frames to a TextureView, on a thread that nothing waits for.
 *
 * <p>A GLSurfaceView's onPause waits for the frame under way, and on a driver that does not compile in the background,
 * the first frame takes as long as all the shaders.
 */
final class Renderer implements TextureView.SurfaceTextureListener {
    /** It is called on the renderer's thread. */
    interface Listener {
        /** The camera can be started on this texture. */
        void onReady(SurfaceTexture frames);

        void onMissingModel(Effect effect);

        /** Nothing more will be drawn. */
        void onFailure(RuntimeException error);
    }

    private final Context app;
    private final Listener listener;
    private final HandlerThread thread = new HandlerThread("glownet");
    private final Handler handler;

    // Of the renderer's thread.
    private final float[] transform = new float[16];
    private GlContext context;
    private int cameraTexture, windowWidth, windowHeight;
    private SurfaceTexture frames;
    private Effect effect;
    private Glownet network;
    private boolean hasEnded;

    Renderer(Context app, Listener listener) {
        this.app = app;
        this.listener = listener;
        thread.start();
        handler = new Handler(thread.getLooper());
        post(this::start);
    }

    void show(Effect wanted) {
        post(() -> load(wanted));
    }

    /** Frees everything once the work under way has ended. The camera must be closed by now. */
    void quit() {
        handler.post(this::release);
        thread.quitSafely();
    }

    @Override
    public void onSurfaceTextureAvailable(SurfaceTexture window, int width, int height) {
        onSurfaceTextureSizeChanged(window, width, height);
        post(() -> context.attach(window));
    }

    @Override
    public void onSurfaceTextureSizeChanged(SurfaceTexture window, int width, int height) {
        post(() -> {
            windowWidth = width;
            windowHeight = height;
        });
    }

    /** Returning false keeps the window alive until the renderer has let go of it. */
    @Override
    public boolean onSurfaceTextureDestroyed(SurfaceTexture window) {
        post(() -> context.detach());
        boolean isRunning = handler.post(window::release);
        return !isRunning;
    }

    @Override
    public void onSurfaceTextureUpdated(SurfaceTexture window) {}

    private void post(Runnable work) {
        handler.post(() -> {
            try {
                if (!hasEnded) {
                    work.run();
                }
            } catch (RuntimeException error) {
                hasEnded = true;
                listener.onFailure(error);
            }
        });
    }

    private void start() {
        context = new GlContext();
        int[] name = new int[1];
        GLES20.glGenTextures(1, name, 0);
        cameraTexture = name[0];
        frames = new SurfaceTexture(cameraTexture);
        frames.setOnFrameAvailableListener(ignored -> post(this::draw), handler);
        listener.onReady(frames);
    }

    private void load(Effect wanted) {
        byte[] onnx;
        try (DataInputStream asset = new DataInputStream(app.getAssets().open(wanted.asset))) {
            // An asset's stream knows its whole length.
            onnx = new byte[asset.available()];
            asset.readFully(onnx);
        } catch (IOException error) {
            listener.onMissingModel(wanted);
            return;
        }
        if (network != null) {
            network.close();
        }
        String cache = app.getCodeCacheDir().getPath();
        network = new Glownet(onnx, new Glownet.Options().precision(Precision.F16).cacheFolder(cache));
        effect = wanted;
    }

    private void draw() {
        frames.updateTexImage();
        if (network == null || !context.hasWindow()) {
            return;
        }
        frames.getTransformMatrix(transform);
        // The frame's own transform tells, so the size is right even while the display turns.
        boolean isTurned = Math.abs(transform[0]) < Math.abs(transform[1]);
        int width = isTurned ? CameraFeed.HEIGHT : CameraFeed.WIDTH;
        int height = isTurned ? CameraFeed.WIDTH : CameraFeed.HEIGHT;
        Image camera = Image.external(cameraTexture, width, height).transform(transform).flipped(true);
        Image screen = middleOfWindow(width, height);
        effect.setUp(camera, width, height, screen);
        if (network.prepare(camera, screen)) {
            GLES20.glClear(GLES20.GL_COLOR_BUFFER_BIT);
            network.render(camera, screen);
            context.present();
        }
    }

    /** The largest rectangle of these proportions. */
    private Image middleOfWindow(int width, int height) {
        float scale = Math.min((float) windowWidth / width, (float) windowHeight / height);
        int across = Math.max(1, Math.round(width * scale)), down = Math.max(1, Math.round(height * scale));
        int left = (windowWidth - across) / 2, bottom = (windowHeight - down) / 2;
        return Image.framebuffer(0, across, down).at(left, bottom).flipped(true);
    }

    private void release() {
        hasEnded = true;
        if (network != null) {
            network.close();
        }
        if (frames != null) {
            frames.release();
        }
        if (context != null) {
            context.close();
        }
    }
}

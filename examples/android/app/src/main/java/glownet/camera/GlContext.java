package glownet.camera;

import android.graphics.SurfaceTexture;
import android.opengl.EGL14;
import android.opengl.EGLConfig;
import android.opengl.EGLContext;
import android.opengl.EGLDisplay;
import android.opengl.EGLExt;
import android.opengl.EGLSurface;

/** An OpenGL ES 3 context that stays current on its thread, with or without a window. */
final class GlContext implements AutoCloseable {
    private final EGLDisplay display = EGL14.eglGetDisplay(EGL14.EGL_DEFAULT_DISPLAY);
    private final EGLConfig config;
    private final EGLContext context;
    /** Not every driver takes a context with no surface. */
    private final EGLSurface offscreen;
    private EGLSurface window;

    GlContext() {
        require(EGL14.eglInitialize(display, new int[1], 0, new int[1], 0), "start");
        int[] wanted = {
            EGL14.EGL_RED_SIZE, 8, EGL14.EGL_GREEN_SIZE, 8, EGL14.EGL_BLUE_SIZE, 8,
            EGL14.EGL_RENDERABLE_TYPE, EGLExt.EGL_OPENGL_ES3_BIT_KHR,
            EGL14.EGL_SURFACE_TYPE, EGL14.EGL_WINDOW_BIT | EGL14.EGL_PBUFFER_BIT,
            EGL14.EGL_NONE,
        };
        EGLConfig[] configs = new EGLConfig[1];
        int[] count = new int[1];
        require(EGL14.eglChooseConfig(display, wanted, 0, configs, 0, 1, count, 0) && count[0] > 0, "find a config");
        config = configs[0];
        int[] version = {EGL14.EGL_CONTEXT_CLIENT_VERSION, 3, EGL14.EGL_NONE};
        context = EGL14.eglCreateContext(display, config, EGL14.EGL_NO_CONTEXT, version, 0);
        int[] onePixel = {EGL14.EGL_WIDTH, 1, EGL14.EGL_HEIGHT, 1, EGL14.EGL_NONE};
        offscreen = EGL14.eglCreatePbufferSurface(display, config, onePixel, 0);
        drawTo(offscreen);
    }

    private static void require(boolean holds, String action) {
        if (!holds) {
            throw new IllegalStateException(String.format("EGL could not %s: error 0x%x", action, EGL14.eglGetError()));
        }
    }

    private void drawTo(EGLSurface surface) {
        require(EGL14.eglMakeCurrent(display, surface, surface, context), "make its context current");
    }

    void attach(SurfaceTexture texture) {
        window = EGL14.eglCreateWindowSurface(display, config, texture, new int[] {EGL14.EGL_NONE}, 0);
        drawTo(window);
    }

    void detach() {
        if (window != null) {
            drawTo(offscreen);
            EGL14.eglDestroySurface(display, window);
            window = null;
        }
    }

    boolean hasWindow() {
        return window != null;
    }

    void present() {
        require(EGL14.eglSwapBuffers(display, window), "show a frame");
    }

    @Override
    public void close() {
        EGL14.eglMakeCurrent(display, EGL14.EGL_NO_SURFACE, EGL14.EGL_NO_SURFACE, EGL14.EGL_NO_CONTEXT);
        if (window != null) {
            EGL14.eglDestroySurface(display, window);
        }
        EGL14.eglDestroySurface(display, offscreen);
        EGL14.eglDestroyContext(display, context);
        EGL14.eglReleaseThread();
    }
}

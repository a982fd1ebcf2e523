import java.nio.ByteBuffer;

/** Gives a desktop JVM what EGL14 and GLES30 give an Android app. Buffers are direct. */
final class Host {
    static {
        System.loadLibrary("desktop");
    }

    private Host() {}

    static native void makeContext();

    static native int makeTexture(int width, int height, ByteBuffer rgba);

    static native int makeSrgbTexture(int width, int height, ByteBuffer rgba);

    static native int makePlane(int channels, int width, int height, ByteBuffer bytes);

    static native int makeFloatTexture(int width, int height);

    static native void read(int texture, int width, int height, ByteBuffer rgba);

    static native void readFloats(int texture, int width, int height, ByteBuffer rgba);

    /** This and {@link #readBacks} are watch.c's counts, which need the library to be preloaded. */
    static native int objectsMade();

    static native int readBacks();
}

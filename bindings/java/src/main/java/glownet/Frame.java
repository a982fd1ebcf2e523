package glownet;

import java.nio.ByteBuffer;
import java.util.Objects;

/**
 * A picture in memory, with its top row first and no gaps between rows. Its pixels are the bytes of a direct buffer,
 * from its position to its limit. They are not copied here, but read each time that the frame is used.
 */
public final class Frame {
    private enum Format { RGBA, RGBA16, RGBA_F32, I420 }

    public final int width, height;
    /** Null unless the frame is in I420. */
    public final Yuv yuv;
    public final ByteBuffer bytes;
    private final Format format;

    private Frame(Format format, Yuv yuv, int width, int height, ByteBuffer bytes) {
        this.format = format;
        this.yuv = yuv;
        this.width = width;
        this.height = height;
        this.bytes = Buffers.remainder(bytes);
    }

    /** For native code, which passes the names of the constants. */
    private Frame(String format, String yuv, int width, int height, ByteBuffer bytes) {
        this(Format.valueOf(format), yuv == null ? null : Yuv.valueOf(yuv), width, height, bytes);
    }

    /** Four bytes for each pixel, as Bitmap.copyPixelsToBuffer writes them if the bitmap is not premultiplied. */
    public static Frame rgba(int width, int height, ByteBuffer bytes) {
        return new Frame(Format.RGBA, null, width, height, bytes);
    }

    /** Four little-endian 16-bit integers for each pixel. */
    public static Frame rgba16(int width, int height, ByteBuffer bytes) {
        return new Frame(Format.RGBA16, null, width, height, bytes);
    }

    /** Four little-endian floats for each pixel, with 1 for white. */
    public static Frame rgbaFloats(int width, int height, ByteBuffer bytes) {
        return new Frame(Format.RGBA_F32, null, width, height, bytes);
    }

    /** A plane of Y, then planes of U and of V with half its width and height, rounded up. */
    public static Frame i420(int width, int height, Yuv yuv, ByteBuffer bytes) {
        return new Frame(Format.I420, Objects.requireNonNull(yuv, "yuv"), width, height, bytes);
    }
}

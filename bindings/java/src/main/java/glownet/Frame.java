package glownet;

import java.nio.ByteBuffer;

/**
 * A picture in memory, with its top row first and no gaps between rows. It shares what remains of a direct buffer,
 * which is read whenever the frame is given to a processor.
 */
public final class Frame {
    /** The C interface's GlownetPixelFormat. */
    private static final int RGBA = 0, I420 = 1, RGBA16 = 2, RGBA_F32 = 3;

    public final int width, height;
    /** Null for RGBA. */
    public final Yuv yuv;
    public final ByteBuffer bytes;
    private final int format, yuvNumber;

    private Frame(int format, int yuvNumber, int width, int height, ByteBuffer bytes) {
        this.format = format;
        this.yuvNumber = yuvNumber;
        this.yuv = format == I420 ? Yuv.values()[yuvNumber] : null;
        this.width = width;
        this.height = height;
        this.bytes = Buffers.remainder(bytes);
    }

    /** Four bytes for each pixel, as Bitmap.copyPixelsToBuffer writes them if the bitmap is not premultiplied. */
    public static Frame rgba(int width, int height, ByteBuffer bytes) {
        return new Frame(RGBA, 0, width, height, bytes);
    }

    /** Four little-endian 16-bit integers for each pixel. */
    public static Frame rgba16(int width, int height, ByteBuffer bytes) {
        return new Frame(RGBA16, 0, width, height, bytes);
    }

    /** Four little-endian floats for each pixel, with 1 for white. */
    public static Frame rgbaFloats(int width, int height, ByteBuffer bytes) {
        return new Frame(RGBA_F32, 0, width, height, bytes);
    }

    /** A plane of Y, then planes of U and of V with half its width and height, rounded up. */
    public static Frame i420(int width, int height, Yuv yuv, ByteBuffer bytes) {
        return new Frame(I420, yuv.ordinal(), width, height, bytes);
    }
}

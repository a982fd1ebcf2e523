package glownet;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Native code reads and writes a buffer in place, from its start to its capacity. */
final class Buffers {
    private Buffers() {}

    /** A view of a direct buffer from its position to its limit. The buffer's own position does not move. */
    static ByteBuffer remainder(ByteBuffer buffer) {
        if (!buffer.isDirect()) {
            throw new IllegalArgumentException("the buffer must be direct");
        }
        return buffer.slice().order(ByteOrder.LITTLE_ENDIAN);
    }
}

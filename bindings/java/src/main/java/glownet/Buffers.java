package glownet;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Native code reads and writes a buffer in place, from its start to its capacity. */
final class Buffers {
    private Buffers() {}

    /** What remains of a direct buffer, whose own position is left. */
    static ByteBuffer remainder(ByteBuffer buffer) {
        if (!buffer.isDirect()) {
            throw new IllegalArgumentException("the buffer must be direct");
        }
        return buffer.slice().order(ByteOrder.LITTLE_ENDIAN);
    }
}

package glownet;

import java.util.Objects;

/** Turns pictures of any size in memory into others, in tiles if need be. Its network's context must be current. */
public final class Processor implements AutoCloseable {
    private final Handle handle;

    /** Takes a network over and closes it, even if this fails. Carry and fix the network's inputs first. */
    public Processor(Glownet network, Recipe recipe) {
        try {
            Objects.requireNonNull(recipe, "recipe");
            handle = network.handle.derive("processor", address -> Native.newProcessor(address, recipe));
        } finally {
            network.close();
        }
    }

    /** Works out the size and the tiles for a frame, and runs nothing. */
    public Plan plan(Frame frame) {
        Objects.requireNonNull(frame, "frame");
        return handle.call(processor -> Native.plan(processor, frame));
    }

    /**
     * Runs the model, and waits for the picture. The picture has the frame's format. Its size is the frame's times the
     * model's scale factor, or the frame's own for a cutout.
     */
    public Frame apply(Frame frame) {
        return apply(frame, (done, total) -> {});
    }

    /** The same, with progress. If the listener throws, it is not told again, and this throws once the work ends. */
    public Frame apply(Frame frame, Listener listener) {
        Objects.requireNonNull(frame, "frame");
        Objects.requireNonNull(listener, "listener");
        return handle.call(processor -> Native.apply(processor, frame, listener));
    }

    /** Starts on a frame of a video. To keep the GPU busy, send the next frame before receiving this one's picture. */
    public void send(Frame frame) {
        Objects.requireNonNull(frame, "frame");
        handle.run(processor -> Native.send(processor, frame));
    }

    /** Waits for the picture of the oldest frame that was sent. It is null if no frame is pending. */
    public Frame receive() {
        return handle.call(Native::receive);
    }

    /**
     * A message if the latest picture looks as if the recipe's encodings were wrong, being largely clipped or all
     * black, and otherwise null. If the recipe sets no encoding, such a picture makes {@code apply} throw instead.
     */
    public String rangeWarning() {
        return handle.call(Native::rangeWarning);
    }

    /** {@link Glownet#tune(long, Glownet.Image)} for frames of this size and format. */
    public int tune(long milliseconds, Frame frame) {
        Objects.requireNonNull(frame, "frame");
        return handle.call(processor -> Native.tuneFrame(processor, milliseconds, frame));
    }

    /** Sets the carried inputs back to their starting values, as you would at a cut in a video. */
    public void reset() {
        handle.run(Native::reset);
    }

    /** As {@link Glownet#markLost}. */
    public void markLost() {
        handle.run(Native::markLost);
    }

    /** As {@link Glownet#close}. */
    @Override
    public void close() {
        handle.close();
    }

    /** Receives the progress on a frame, on the calling thread. It must call neither glownet nor OpenGL. */
    public interface Listener {
        void onProgress(int done, int total);
    }

    /** What a processor would do with a frame. */
    public static final class Plan {
        /** The result's size. */
        public final int width, height;
        public final int tiles;
        /** All GPU memory, weights included. */
        public final long peakBytes;
        /** Whether the tiles give what one run on the whole frame would. If not, they overlap and are blended. */
        public final boolean isExact;

        Plan(int width, int height, int tiles, long peakBytes, boolean isExact) {
            this.width = width;
            this.height = height;
            this.tiles = tiles;
            this.peakBytes = peakBytes;
            this.isExact = isExact;
        }
    }
}

package glownet;

/** Why a model could not be loaded or run. */
public class GlownetException extends RuntimeException {
    private static final long serialVersionUID = 1;

    GlownetException(String message) {
        super(message);
    }

    /** The driver ran out of memory. The network still works, with a smaller input for instance. */
    public static final class OutOfMemory extends GlownetException {
        private static final long serialVersionUID = 1;

        OutOfMemory(String message) {
            super(message);
        }
    }

    /** The OpenGL context is gone. Close the network, and make a new one on the new context. */
    public static final class ContextLost extends GlownetException {
        private static final long serialVersionUID = 1;

        ContextLost(String message) {
            super(message);
        }
    }
}

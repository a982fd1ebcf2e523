package glownet;

import java.util.Objects;

/** glownet's log, which is dropped unless a listener is set. There is one listener for the whole process. */
public final class Logging {
    private final Listener listener;

    private Logging(Listener listener) {
        this.listener = listener;
    }

    /** Sends the messages of this level, and all more serious ones, to a listener. It replaces any earlier listener. */
    public static void setListener(Level level, Listener listener) {
        Native.setLog(level.name(), new Logging(Objects.requireNonNull(listener, "listener")));
    }

    public static void removeListener() {
        Native.setLog(null, null);
    }

    /** Native code calls this. */
    private void receive(String level, String message) {
        listener.onMessage(Level.valueOf(level), message);
    }

    /** How serious a message is. */
    public enum Level {
        ERROR,
        /** glownet carries on, but less well: with slower shaders because the driver refused others, for example. */
        WARNING,
        INFO,
        DEBUG,
        /** It includes the source of every shader. */
        TRACE
    }

    /**
     * It is called during a call to glownet, on that call's thread, and must call neither glownet nor OpenGL. Whatever
     * it throws is ignored.
     */
    public interface Listener {
        void onMessage(Level level, String message);
    }
}

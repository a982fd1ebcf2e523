import glownet.GlownetException;

/** Checks that do not depend on the JVM's flag for assertions. */
final class Expect {
    private Expect() {}

    static void that(boolean holds, String what) {
        if (!holds) {
            throw new AssertionError("expected " + what);
        }
    }

    static void refusal(String words, Runnable action) {
        fails(GlownetException.class, words, action);
    }

    static void fails(Class<?> type, String words, Runnable action) {
        try {
            action.run();
        } catch (RuntimeException error) {
            if (error.getClass() == type && error.getMessage().contains(words)) {
                return;
            }
            throw error;
        }
        throw new AssertionError("no " + type + " about " + words);
    }
}

package glownet;

import java.util.function.LongConsumer;
import java.util.function.LongFunction;

/** Owns a native device, network or processor. All those of one device share a lock, since they share memory. */
final class Handle {
    private final String what;
    private final Object lock;
    private long address;

    private Handle(String what, Object lock, long address) {
        this.what = what;
        this.lock = lock;
        this.address = address;
    }

    static Handle newDevice() {
        return new Handle("device", new Object(), Native.newDevice());
    }

    /** Makes something on the same device. */
    Handle derive(String what, LongFunction<Long> make) {
        return new Handle(what, lock, call(make));
    }

    <T> T call(LongFunction<T> work) {
        refuseListener();
        synchronized (lock) {
            requireOpen();
            return work.apply(address);
        }
    }

    void run(LongConsumer work) {
        call(address -> {
            work.accept(address);
            return null;
        });
    }

    /** Inside a call of {@code reader}, checks that this can be read as well. */
    void requireReadableBy(Handle reader) {
        if (lock != reader.lock) {
            throw new GlownetException("a network can only be fed by another on the same device");
        }
        requireOpen();
    }

    void close() {
        refuseListener();
        synchronized (lock) {
            if (address != 0) {
                long closing = address;
                address = 0;
                Native.free(closing);
            }
        }
    }

    private void requireOpen() {
        if (address == 0) {
            throw new IllegalStateException("this " + what + " is closed");
        }
    }

    /** A lock lets its own thread in again, and the native call that is under way would not survive that. */
    private void refuseListener() {
        if (Thread.holdsLock(lock)) {
            throw new IllegalStateException("a processor's listener cannot use its device");
        }
    }
}

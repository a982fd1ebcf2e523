package glownet;

import java.util.function.LongConsumer;
import java.util.function.LongFunction;

/** Owns a native device, or something made on it. The handles of one device share native memory, and so one lock. */
final class Handle {
    private final String what;
    private final Object lock;
    private long address;

    private Handle(String what, Object lock, long address) {
        this.what = what;
        this.lock = lock;
        this.address = address;
    }

    static Handle ofDevice(long address) {
        return new Handle("device", new Object(), address);
    }

    /** Makes a network, a processor or a predictor on the same device. {@code make} gets this handle's address. */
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

    /** Checks that this network is open and on the device of {@code reader}, whose lock the caller must hold. */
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

    /** Java's locks are reentrant, so a listener could otherwise change or free what a native call is using. */
    private void refuseListener() {
        if (Thread.holdsLock(lock)) {
            throw new IllegalStateException("a listener cannot use its device");
        }
    }
}

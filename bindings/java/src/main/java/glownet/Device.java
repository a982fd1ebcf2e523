package glownet;

/**
 * An OpenGL context that networks run on. Networks that feed each other must be made on one device.
 *
 * <p>Unless the device is headless, its context must be current whenever the device, or anything made on it, is used.
 * Closing any of them while it is not current marks the device lost.
 */
public final class Device implements AutoCloseable {
    final Handle handle;

    /** A device on the EGL context that is current. */
    public Device() {
        this(Native.newDevice());
    }

    private Device(long address) {
        handle = Handle.ofDevice(address);
    }

    /**
     * A device with a context of its own and no window, for a program that has no context. It uses a GPU if there is
     * one, and otherwise a software driver. Use it, and anything made on it, only on this thread. Each call makes its
     * context the thread's current one, and leaves it so.
     *
     * @throws GlownetException if no context can be made, and always on Android, whose library is built without this
     */
    public static Device headless() {
        return new Device(Native.newHeadlessDevice());
    }

    /** {@link Glownet#selfTest} for this device. */
    public void selfTest() {
        handle.run(Native::selfTest);
    }

    /** By default, each call restores the OpenGL state that it changed. Pass false to skip that work. */
    public void setStateSaving(boolean saves) {
        handle.run(device -> Native.setStateSaving(device, saves));
    }

    /** Tells glownet that the context is gone, so that closing its networks cannot delete a new context's objects. */
    public void markLost() {
        handle.run(Native::markLost);
    }

    /** Its networks go on working. Closing again does nothing. */
    @Override
    public void close() {
        handle.close();
    }
}

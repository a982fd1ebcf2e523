package glownet;

/**
 * The current EGL context. Networks that feed each other must be made on one device.
 *
 * <p>That context must be current whenever the device, or anything made on it, is used. Closing any of them while it
 * is not current marks the device lost.
 */
public final class Device implements AutoCloseable {
    final Handle handle = Handle.newDevice();

    public Device() {}

    /** Whether each call gives the app its OpenGL state back, which it does unless this turns that off. */
    public void setStateSaving(boolean saves) {
        handle.run(device -> Native.setStateSaving(device, saves));
    }

    /** Says that the context is gone, so that closing its networks cannot delete a new context's objects. */
    public void markLost() {
        handle.run(Native::markLost);
    }

    /** Its networks go on working. Closing again does nothing. */
    @Override
    public void close() {
        handle.close();
    }
}

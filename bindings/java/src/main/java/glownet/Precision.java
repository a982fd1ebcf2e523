package glownet;

/** Which of a network's numbers have 16 bits. */
public enum Precision {
    /** All numbers have 32 bits. */
    F32,
    /** The tensors between layers are stored in 16 bits, which halves their memory. */
    F16,
    /** As F16, and convolutions also have 16-bit weights and multiply in 16 bits. */
    FAST
}

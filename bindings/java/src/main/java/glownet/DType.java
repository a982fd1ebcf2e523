package glownet;

/** The type of a tensor's elements. Those of 64 bits are computed in 32, and a BOOL takes a byte. */
public enum DType {
    F32, F16, F64, BOOL, I8, I16, I32, I64, U8, U16, U32, U64;

    /** From a GlownetType of the C interface, which has the same order. Null if it is undeclared. */
    static DType of(int number) {
        DType[] all = values();
        return number < all.length ? all[number] : null;
    }
}

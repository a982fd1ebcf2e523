package glownet;

/** The type of a tensor's elements. A BOOL takes one byte. */
public enum DType { F32, F16, F64, BOOL, I8, I16, I32, I64, U8, U16, U32, U64 }

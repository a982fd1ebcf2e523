// Packs four numbers for a buffer or for shared memory. They must be within the range of a 16-bit float.
#if !<%PACKS%>
#define Packed vec4
#define pack(x) (x)
#define unpack(bits) (bits)
#else
#define Packed uvec2
#if HALF && defined(HALF_TYPES)
#define unpack(bits) f16vec4(unpackFloat2x16(bits.x), unpackFloat2x16(bits.y))

Packed pack(vec4 x) {
    Real value = real(x);
    return Packed(packFloat2x16(value.xy), packFloat2x16(value.zw));
}
#else
#define unpack(bits) vec4(unpackHalf2x16(bits.x), unpackHalf2x16(bits.y))

// packHalf2x16 may truncate.
Packed pack(vec4 x) {
    x = encode_half(x);
    return Packed(packHalf2x16(x.xy), packHalf2x16(x.zw));
}
#endif
#endif

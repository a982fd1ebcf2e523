// Conversions between types.

ivec4 op_to_bool(vec4 x) { return ivec4(notEqual(floatBitsToInt(x) & 0x7fffffff, ivec4(0))); }
ivec4 op_to_bool(ivec4 x) { return ivec4(bvec4(x)); }
ivec4 op_to_bool(uvec4 x) { return ivec4(bvec4(x)); }

// GLSL leaves the conversion of an out-of-range float undefined. These saturate.
ivec4 op_to_int(vec4 x) {
    return choose(lessThan(x, vec4(2147483648.0)), ivec4(clamp(x, -2147483648.0, 2147483520.0)), ivec4(0x7fffffff));
}
ivec4 op_to_int(ivec4 x) { return x; }
ivec4 op_to_int(uvec4 x) { return ivec4(x); }

// A negative float wraps around, as on a CPU.
uvec4 op_to_uint(vec4 x) {
    uvec4 positive = choose(lessThan(x, vec4(4294967296.0)), uvec4(clamp(x, 0.0, 4294967040.0)), uvec4(0xffffffffu));
    return choose(lessThan(x, vec4(0.0)), uvec4(op_to_int(x)), positive);
}
uvec4 op_to_uint(ivec4 x) { return uvec4(x); }
uvec4 op_to_uint(uvec4 x) { return x; }

// The nearest float16, with ties to even. packHalf2x16 may round either way.
vec4 op_to_half(vec4 x) {
    uvec4 bits = floatBitsToUint(x);
    vec4 normal = uintBitsToFloat((bits + 0xfffu + ((bits >> 13) & 1u)) & 0xffffe000u);
    vec4 rounded = choose(lessThan(abs(x), vec4(1.0 / 16384.0)), roundEven(x * 16777216.0) * (1.0 / 16777216.0), normal);
    rounded = choose(greaterThanEqual(abs(x), vec4(65520.0)), uintBitsToFloat((bits & 0x80000000u) | 0x7f800000u), rounded);
    return op_where(op_is_nan(x), x, rounded);
}
vec4 op_to_half(ivec4 x) { return op_to_half(vec4(x)); }
vec4 op_to_half(uvec4 x) { return op_to_half(vec4(x)); }

// The nearest bfloat16, with ties to even.
vec4 op_to_bfloat(vec4 x) {
    uvec4 bits = floatBitsToUint(x);
    return op_where(op_is_nan(x), x, uintBitsToFloat((bits + 0x7fffu + ((bits >> 16) & 1u)) & 0xffff0000u));
}

// Quantises to a whole number of steps from the zero point, clamped to the range `fewest` to `most`.
vec4 op_steps_by_product(vec4 x, vec4 factor, vec4 fewest, vec4 most) {
    return clamp(roundEven(x * factor), fewest, most);
}

// Quantises likewise, but divides by the scale, and takes the bounds of the integer type.
vec4 op_steps_by_quotient(vec4 x, vec4 scale, ivec4 zero, ivec4 lowest, ivec4 highest) {
    return clamp(roundEven(x / scale), vec4(lowest - zero), vec4(highest - zero));
}

// A GPU's quotient can be a few ULP off and so round a tie the wrong way. This one refines the quotient first.
vec4 op_exact_steps(vec4 x, vec4 scale, ivec4 zero, ivec4 lowest, ivec4 highest) {
    return clamp(roundEven(refined_quotient(x, scale)), vec4(lowest - zero), vec4(highest - zero));
}

ivec4 op_from_steps(vec4 steps, ivec4 zero) { return ivec4(steps) + zero; }

vec4 op_dequantise(ivec4 x, vec4 scale, ivec4 zero) { return vec4(x - zero) * scale; }

// The scale for dynamic quantisation. A range of zero width gets a scale of 1.
vec4 op_range_scale(vec4 least, vec4 most) {
    vec4 range = max(most, 0.0) - min(least, 0.0);
    return choose(equal(range, vec4(0.0)), vec4(1.0), refined_quotient(range, vec4(255.0)));
}

ivec4 op_range_zero(vec4 least, vec4 scale) {
    return ivec4(roundEven(clamp(refined_quotient(-least, scale), 0.0, 255.0)));
}

ivec4 op_nearest_int(vec4 x) { return ivec4(clamp(roundEven(x), -2147483648.0, 2147483520.0)); }

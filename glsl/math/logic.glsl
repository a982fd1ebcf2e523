// Comparison, logic and bits. A truth value is an integer, 0 or 1.

ivec4 op_equal(vec4 a, vec4 b) { return ivec4(equal(a, b)); }
ivec4 op_equal(ivec4 a, ivec4 b) { return ivec4(equal(a, b)); }
ivec4 op_equal(uvec4 a, uvec4 b) { return ivec4(equal(a, b)); }

ivec4 op_less(vec4 a, vec4 b) { return ivec4(lessThan(a, b)); }
ivec4 op_less(ivec4 a, ivec4 b) { return ivec4(lessThan(a, b)); }
ivec4 op_less(uvec4 a, uvec4 b) { return ivec4(lessThan(a, b)); }

ivec4 op_less_or_equal(vec4 a, vec4 b) { return ivec4(lessThanEqual(a, b)); }
ivec4 op_less_or_equal(ivec4 a, ivec4 b) { return ivec4(lessThanEqual(a, b)); }
ivec4 op_less_or_equal(uvec4 a, uvec4 b) { return ivec4(lessThanEqual(a, b)); }

// These test the bits, since a compiler may assume that isnan and isinf are never true.
ivec4 op_is_nan(vec4 x) { return ivec4(greaterThan(floatBitsToInt(x) & 0x7fffffff, ivec4(0x7f800000))); }

ivec4 op_is_inf(vec4 x, ivec4 negative, ivec4 positive) {
    uvec4 bits = floatBitsToUint(x);
    return negative * ivec4(equal(bits, uvec4(0xff800000u))) + positive * ivec4(equal(bits, uvec4(0x7f800000u)));
}

vec4 op_where(ivec4 condition, vec4 a, vec4 b) { return choose(bvec4(condition), a, b); }
ivec4 op_where(ivec4 condition, ivec4 a, ivec4 b) { return choose(bvec4(condition), a, b); }
uvec4 op_where(ivec4 condition, uvec4 a, uvec4 b) { return choose(bvec4(condition), a, b); }

ivec4 op_not(ivec4 x) { return x ^ 1; }

ivec4 op_invert(ivec4 x) { return ~x; }
uvec4 op_invert(uvec4 x) { return ~x; }

ivec4 op_and(ivec4 a, ivec4 b) { return a & b; }
uvec4 op_and(uvec4 a, uvec4 b) { return a & b; }

ivec4 op_or(ivec4 a, ivec4 b) { return a | b; }
uvec4 op_or(uvec4 a, uvec4 b) { return a | b; }

ivec4 op_xor(ivec4 a, ivec4 b) { return a ^ b; }
uvec4 op_xor(uvec4 a, uvec4 b) { return a ^ b; }

// GLSL leaves a shift by 32 or more undefined.
uvec4 op_shift_left(uvec4 a, uvec4 b) { return (a << (b & 31u)) * uvec4(lessThan(b, uvec4(32u))); }
ivec4 op_shift_left(ivec4 a, ivec4 b) { return ivec4(op_shift_left(uvec4(a), uvec4(b))); }

uvec4 op_shift_right(uvec4 a, uvec4 b) { return (a >> (b & 31u)) * uvec4(lessThan(b, uvec4(32u))); }
ivec4 op_shift_right(ivec4 a, ivec4 b) { return a >> clamp(b, 0, 31); }

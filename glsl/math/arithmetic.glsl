// Arithmetic on texels.

vec4 op_add(vec4 a, vec4 b) { return a + b; }
ivec4 op_add(ivec4 a, ivec4 b) { return a + b; }
uvec4 op_add(uvec4 a, uvec4 b) { return a + b; }

vec4 op_sub(vec4 a, vec4 b) { return a - b; }
ivec4 op_sub(ivec4 a, ivec4 b) { return a - b; }
uvec4 op_sub(uvec4 a, uvec4 b) { return a - b; }

vec4 op_mul(vec4 a, vec4 b) { return a * b; }
ivec4 op_mul(ivec4 a, ivec4 b) { return a * b; }
uvec4 op_mul(uvec4 a, uvec4 b) { return a * b; }

// A GPU's division may be off by 2.5 ULP, which a following Floor or Round turns into an error of 1. This corrects the
// quotient by its remainder, computed exactly from the mantissas in integers, which no compiler reorders.
vec4 refined_quotient(vec4 a, vec4 b) {
    uvec4 a_bits = floatBitsToUint(a), b_bits = floatBitsToUint(b), q_bits = floatBitsToUint(a / b);
    uvec4 a_exponent = a_bits >> 23 & 255u, b_exponent = b_bits >> 23 & 255u, q_exponent = q_bits >> 23 & 255u;
    uvec4 divisor = b_bits & 0x7fffffu | 0x800000u;
    uvec4 dividend = (a_bits & 0x7fffffu | 0x800000u) << (a_exponent + 150u - b_exponent - q_exponent & 31u);
    ivec4 remainder = ivec4(dividend - (q_bits & 0x7fffffu | 0x800000u) * divisor);
    ivec4 steps = ivec4(round(vec4(remainder) / vec4(divisor)));
    bvec4 are_normal = lessThan(max(max(a_exponent - 1u, b_exponent - 1u), q_exponent - 1u), uvec4(254u));
    return uintBitsToFloat(q_bits + uvec4(steps * ivec4(are_normal)));
}

// Integer division rounds towards zero, which GLSL leaves undefined for negative operands.
vec4 op_div(vec4 a, vec4 b) { return refined_quotient(a, b); }
ivec4 op_div(ivec4 a, ivec4 b) { return ivec4(uvec4(abs(a)) / max(uvec4(abs(b)), 1u)) * sign(a) * sign(b); }
uvec4 op_div(uvec4 a, uvec4 b) { return a / max(b, 1u) * min(b, 1u); }

vec4 op_multiply_add(vec4 x, vec4 scale, vec4 shift) { return x * scale + shift; }

// If low > high the result is high, as ONNX requires. GLSL's clamp is undefined for that case.
vec4 op_clip(vec4 x, vec4 low, vec4 high) { return min(max(x, low), high); }
ivec4 op_clip(ivec4 x, ivec4 low, ivec4 high) { return min(max(x, low), high); }
uvec4 op_clip(uvec4 x, uvec4 low, uvec4 high) { return min(max(x, low), high); }

// The remainder with the sign of the dividend. Long division of the mantissas, 8 bits a step, gives it exactly.
vec4 op_fmod(vec4 a, vec4 b) {
    uvec4 a_bits = floatBitsToUint(a), b_bits = floatBitsToUint(b);
    uvec4 a_exponent = a_bits >> 23 & 255u, b_exponent = b_bits >> 23 & 255u;
    uvec4 divisor = b_bits & 0x7fffffu | 0x800000u, rest = (a_bits & 0x7fffffu | 0x800000u) % divisor;
    for (uvec4 left = max(a_exponent, b_exponent) - b_exponent; left != uvec4(0u); left -= min(left, 8u)) {
        rest = (rest << min(left, 8u)) % divisor;
    }
    vec4 size = vec4(rest) * (1.0 / 8388608.0) * uintBitsToFloat(b_exponent << 23);
    bvec4 is_defined = lessThan(max(a_exponent, b_exponent - 1u), uvec4(255u));
    return choose(lessThan(abs(a), abs(b)), a, nan_unless(is_defined, sign(a) * size));
}
ivec4 op_fmod(ivec4 a, ivec4 b) { return (a - op_div(a, b) * b) * ivec4(bvec4(b)); }
uvec4 op_fmod(uvec4 a, uvec4 b) { return a % max(b, 1u); }

// The remainder with the sign of the divisor.
vec4 op_mod(vec4 a, vec4 b) {
    vec4 rest = op_fmod(a, b);
    return choose(lessThan(sign(rest) * sign(b), vec4(0.0)), rest + b, rest);
}
ivec4 op_mod(ivec4 a, ivec4 b) {
    ivec4 rest = op_fmod(a, b);
    return choose(lessThan(sign(rest) * sign(b), ivec4(0)), rest + b, rest);
}
uvec4 op_mod(uvec4 a, uvec4 b) { return op_fmod(a, b); }

// Power by squaring, for a whole exponent of up to 31 in magnitude. It is exact wherever a float holds the result.
vec4 by_squaring(vec4 base, vec4 exponent) {
    ivec4 bits = ivec4(min(abs(exponent), 31.0));
    vec4 power = vec4(1.0);
    for (int bit = 1; bit < 32; bit *= 2) {
        power *= choose(bvec4(bits & bit), base, vec4(1.0));
        base *= base;
    }
    return choose(lessThan(exponent, vec4(0.0)), refined_quotient(vec4(1.0), power), power);
}

// GLSL's pow is undefined for a base that is negative or zero.
vec4 op_pow(vec4 a, vec4 b) {
    vec4 size = choose(equal(abs(a), vec4(1.0)), vec4(1.0), op_exp(b * op_log(abs(a))));
    size = choose(equal(b, clamp(floor(b), -31.0, 31.0)), by_squaring(abs(a), b), size);
    vec4 negative = nan_unless(equal(b, floor(b)), choose(equal(fract(b * 0.5), vec4(0.5)), -size, size));
    return choose(equal(b, vec4(0.0)), vec4(1.0), choose(lessThan(a, vec4(0.0)), negative, size));
}
ivec4 op_pow(ivec4 a, ivec4 b) {
    ivec4 power = ivec4(1);
    for (uvec4 rest = uvec4(abs(b)); rest != uvec4(0u); rest >>= 1) {
        power *= choose(bvec4(rest & 1u), a, ivec4(1));
        a *= a;
    }
    return choose(lessThan(b, ivec4(0)), op_div(ivec4(1), power), power);
}
uvec4 op_pow(uvec4 a, ivec4 b) { return uvec4(op_pow(ivec4(a), b)); }
// The factor just above 1 stops an exact root from being truncated to the integer below it.
ivec4 op_pow(ivec4 a, vec4 b) {
    return choose(equal(b, floor(b)), op_pow(a, op_to_int(b)), op_to_int(op_pow(vec4(a), b) * 1.000001));
}
uvec4 op_pow(uvec4 a, vec4 b) {
    return choose(equal(b, floor(b)), op_pow(a, op_to_int(b)), op_to_uint(op_pow(vec4(a), b) * 1.000001));
}

ivec4 wrap_int8(ivec4 x) { return ((x + 0x80) & 0xff) - 0x80; }

ivec4 wrap_int16(ivec4 x) { return ((x + 0x8000) & 0xffff) - 0x8000; }

ivec4 wrap_uint8(ivec4 x) { return x & 0xff; }

ivec4 wrap_uint16(ivec4 x) { return x & 0xffff; }

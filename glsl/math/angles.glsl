// Sine, cosine and tangent of any finite float. The built-in ones may be off by 5e-4 near zero, and by any amount for
// large angles. So an angle is reduced to whole quarter turns and a remainder of at most pi / 4, for which a short
// series is enough.

// Words of 2 / pi, 32 bits each. Word 1 begins at the binary point.
uvec4 words_of_two_over_pi(uvec4 i) {
    const uint words[8] =
        uint[8](0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu);
    return uvec4(words[i.x], words[i.y], words[i.z], words[i.w]);
}

// The 32 bits that begin `skipped` bits into a pair of words. A shift by 32 is undefined.
uvec4 bits_between(uvec4 first, uvec4 second, uvec4 skipped) {
    return first << skipped | (second >> 1) >> (31u - skipped);
}

// The upper word of a product, for an `a` below 2^24. GLSL ES 3.00 has no umulExtended.
uvec4 upper_product(uvec4 a, uvec4 b) {
    uvec4 middle = (a >> 16) * (b & 0xffffu) + ((a & 0xffffu) * (b & 0xffffu) >> 16);
    uvec4 other_middle = (a & 0xffffu) * (b >> 16) + (middle & 0xffffu);
    return (a >> 16) * (b >> 16) + (middle >> 16) + (other_middle >> 16);
}

// Payne and Hanek's reduction, for a magnitude of at least 2^-7. It multiplies the mantissa by 96 bits of 2 / pi:
// earlier bits would only add whole turns, and later ones are negligible. The product has 2 bits of quarter turns and
// 62 of remainder.
vec4 rest_of_far_angle(vec4 size, out ivec4 quarters) {
    uvec4 bits = floatBitsToUint(size);
    uvec4 mantissa = bits & 0x7fffffu | 0x800000u, place = clamp(bits >> 23, 120u, 255u) - 120u;
    uvec4 word = place >> 5, skipped = place & 31u;
    uvec4 a = words_of_two_over_pi(word), b = words_of_two_over_pi(word + 1u);
    uvec4 c = words_of_two_over_pi(word + 2u), d = words_of_two_over_pi(word + 3u);
    uvec4 middle = bits_between(b, c, skipped), from_below = upper_product(mantissa, bits_between(c, d, skipped));
    uvec4 low = mantissa * middle + from_below, carry = uvec4(lessThan(low, from_below));
    uvec4 high = mantissa * bits_between(a, b, skipped) + upper_product(mantissa, middle) + carry;
    quarters = ivec4((high + 0x20000000u) >> 30);
    vec4 rest = vec4(ivec4(high << 2 | low >> 30)) + vec4(low << 2) * (1.0 / 4294967296.0);
    return nan_unless(lessThan(bits, uvec4(0x7f800000u)), rest * (1.57079633 / 4294967296.0));
}

// What is left of an angle after the nearest whole number of quarter turns.
vec4 rest_of_angle(vec4 x, out ivec4 quarters) {
    // The first two parts of pi / 2 have 16 bits, so their multiples are exact up to an angle of 400.
    vec4 whole = roundEven(x * 0.63661977);
    vec4 rest = as_written(as_written(x - whole * 1.57080078125) + whole * 4.454399459064007e-6) + whole * 5.56443168e-11;
    quarters = ivec4(whole);
    bvec4 is_far = greaterThan(abs(x), vec4(400.0));
    if (any(is_far)) {
        ivec4 far_quarters;
        vec4 far_rest = rest_of_far_angle(abs(x), far_quarters);
        rest = choose(is_far, sign(x) * far_rest, rest);
        quarters = choose(is_far, ivec4(sign(x)) * far_quarters, quarters);
    }
    return rest;
}

vec4 sine_of_parts(ivec4 quarters, vec4 rest) {
    vec4 square = rest * rest;
    vec4 sine = rest * (1.0 - square * (1.0 / 6.0 - square * (1.0 / 120.0 - square * (1.0 / 5040.0 - square / 362880.0))));
    vec4 cosine = 1.0 - square * (0.5 - square * (1.0 / 24.0 - square * (1.0 / 720.0 - square / 40320.0)));
    return choose(bvec4(quarters & 1), cosine, sine) * vec4(1 - (quarters & 2));
}

vec4 op_sin(vec4 x) {
    ivec4 quarters;
    vec4 rest = rest_of_angle(x, quarters);
    return sine_of_parts(quarters, rest);
}

vec4 op_cos(vec4 x) {
    ivec4 quarters;
    vec4 rest = rest_of_angle(x, quarters);
    return sine_of_parts(quarters + 1, rest);
}

vec4 op_tan(vec4 x) {
    ivec4 quarters;
    vec4 rest = rest_of_angle(x, quarters);
    return sine_of_parts(quarters, rest) / sine_of_parts(quarters + 1, rest);
}

// The built-in function is undefined at the origin, and need not tell the two zeros apart.
vec4 op_atan2(vec4 y, vec4 x) {
    vec4 less = min(abs(x), abs(y)), more = max(abs(x), abs(y));
    vec4 angle = atan(choose(equal(less, more), sign(more), less / more));
    angle = choose(greaterThan(abs(y), abs(x)), 1.57079633 - angle, angle);
    angle = choose(lessThan(floatBitsToInt(x), ivec4(0)), 3.14159265 - angle, angle);
    angle = choose(lessThan(floatBitsToInt(y), ivec4(0)), -angle, angle);
    return nan_unless(not(bvec4(op_is_nan(x) | op_is_nan(y))), angle);
}

// Float arithmetic done in integers and rounded as IEEE 754 does, for results that go into floor() or ceil().
// A GPU's own division may be off by 2.5 units in the last place.

// Rounds to nearest, with ties to even. `mantissa` has 24 bits or has just overflowed them. `excess` is positive if
// more than one half was cut off, zero for exactly one half, and negative for less.
float rounded_float(int mantissa, int excess, int exponent) {
    mantissa += int(excess > 0 || (excess == 0 && (mantissa & 1) == 1));
    return intBitsToFloat((exponent << 23) + mantissa - 0x800000);
}

// a / b, for b below 4096.
float exact_quotient(float a, int b) {
    if (abs(a) < 1e-30) {
        return 0.0;
    }
    int exponent = floatBitsToInt(abs(a)) >> 23, dividend = floatBitsToInt(a) & 0x7fffff | 0x800000;
    int mantissa = dividend / b, rest = dividend % b;
    for (; mantissa < 0x800000; exponent--) {
        mantissa = 2 * mantissa + int(2 * rest >= b);
        rest = 2 * rest % b;
    }
    return sign(a) * rounded_float(mantissa, 2 * rest - b, exponent);
}

// a * b, for a positive a and b below 4096.
float exact_product(float a, int b) {
    int factor = floatBitsToInt(a) & 0x7fffff | 0x800000;
    int low = (factor & 0xfff) * b, high = (factor >> 12) * b + (low >> 12), cut = 0;
    while (high >> (12 + cut) > 0) {
        cut++;
    }
    int mantissa = high << (12 - cut) | (low & 0xfff) >> cut, rest = low & ((1 << cut) - 1);
    return b == 0 ? 0.0 : rounded_float(mantissa, 2 * rest - (1 << cut), (floatBitsToInt(a) >> 23) + cut);
}

// GLSL's round() may round a tie either way.
vec4 round_away_from_zero(vec4 x) {
    return trunc(x) + sign(x) * step(0.5, abs(x - trunc(x)));
}

// `opaque` returns its argument, but hides from the compiler how it was computed, by an OR with a uniform that stays
// zero.
uniform int never_set;
vec4 opaque(vec4 x) { return intBitsToFloat(floatBitsToInt(x) | never_set); }

// An optimisation barrier: fast maths can neither move arithmetic across it nor assume that the value is finite. ANGLE
// also turns fast maths off in a shader that calls isnan.
vec4 as_written(vec4 x) {
#ifdef FAST_MATHS
    return isnan(intBitsToFloat(never_set)) ? vec4(0.0) : opaque(x);
#else
    return x;
#endif
}

// For an operand that is itself a sum. GLSL lets a compiler regroup the terms, which would simplify (x + c) - c to x.
vec4 op_add_in_order(vec4 a, vec4 b) { return opaque(a) + opaque(b); }

vec4 op_sub_in_order(vec4 a, vec4 b) { return opaque(a) - opaque(b); }

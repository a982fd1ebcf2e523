// Unary functions. GLSL leaves results outside a function's domain undefined, so these return NaN or infinity
// explicitly.

vec4 infinity() { return as_written(vec4(uintBitsToFloat(0x7f800000u))); }

vec4 nan_unless(bvec4 defined, vec4 value) {
    return choose(defined, value, as_written(vec4(uintBitsToFloat(0x7fc00000u))));
}

vec4 op_abs(vec4 x) { return abs(x); }
ivec4 op_abs(ivec4 x) { return abs(x); }
uvec4 op_abs(uvec4 x) { return x; }

vec4 op_neg(vec4 x) { return -x; }
ivec4 op_neg(ivec4 x) { return -x; }
uvec4 op_neg(uvec4 x) { return 0u - x; }

vec4 op_sign(vec4 x) { return sign(x); }
ivec4 op_sign(ivec4 x) { return sign(x); }
uvec4 op_sign(uvec4 x) { return min(x, 1u); }

vec4 op_square(vec4 x) { return x * x; }
ivec4 op_square(ivec4 x) { return x * x; }
uvec4 op_square(uvec4 x) { return x * x; }

vec4 op_reciprocal(vec4 x) { return 1.0 / x; }

vec4 op_sqrt(vec4 x) { return nan_unless(greaterThanEqual(x, vec4(0.0)), sqrt(x)); }

vec4 op_exp(vec4 x) {
    vec4 finite = choose(lessThan(x, vec4(-104.0)), vec4(0.0), exp(x));
    return choose(greaterThan(x, vec4(88.72283)), infinity(), finite);
}

vec4 op_log(vec4 x) {
    return choose(equal(x, vec4(0.0)), -infinity(), nan_unless(greaterThan(x, vec4(0.0)), log(x)));
}

// Some drivers' asin and acos are good to three digits only.
vec4 op_asin(vec4 x) {
    return nan_unless(lessThanEqual(abs(x), vec4(1.0)), 2.0 * atan(x / (1.0 + sqrt((1.0 - x) * (1.0 + x)))));
}

vec4 op_acos(vec4 x) {
    vec4 angle = 2.0 * atan(sqrt((1.0 - abs(x)) / (1.0 + abs(x))));
    return nan_unless(lessThanEqual(abs(x), vec4(1.0)), choose(lessThan(x, vec4(0.0)), 3.14159265 - angle, angle));
}

vec4 op_sinh(vec4 x) {
    return choose(lessThan(abs(x), vec4(0.05)), x + x * x * x / 6.0, op_exp(x - 0.69314718) - op_exp(-x - 0.69314718));
}

vec4 op_cosh(vec4 x) { return op_exp(x - 0.69314718) + op_exp(-x - 0.69314718); }

// Above 10,000, sqrt(x * x + 1) equals x, and x * x might overflow.
vec4 op_asinh(vec4 x) {
    vec4 size = abs(x);
    vec4 far = choose(greaterThan(size, vec4(1e4)), log(size) + 0.69314718, log(size + sqrt(x * x + 1.0)));
    return choose(lessThan(size, vec4(0.03)), x - x * x * x / 6.0, sign(x) * far);
}

vec4 op_acosh(vec4 x) {
    vec4 value = choose(greaterThan(x, vec4(1e4)), log(x) + 0.69314718, log(x + sqrt((x - 1.0) * (x + 1.0))));
    return nan_unless(greaterThanEqual(x, vec4(1.0)), value);
}

vec4 op_atanh(vec4 x) {
    return choose(lessThan(abs(x), vec4(0.03)), x + x * x * x / 3.0, 0.5 * (op_log(1.0 + x) - op_log(1.0 - x)));
}

// Abramowitz and Stegun's formula 7.1.26, which is within 1.5e-7.
vec4 op_erf(vec4 x) {
    vec4 size = min(abs(x), 6.0);
    vec4 t = 1.0 / (1.0 + 0.3275911 * size);
    vec4 tail = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
    return sign(x) * (1.0 - tail * exp(-size * size));
}

// Normalisation. The mean is subtracted before scaling, since it may be much larger than the deviation.

vec4 op_standardise(vec4 x, vec4 mean, vec4 variance, vec4 epsilon) {
    return as_written(x - mean) * inversesqrt(variance + epsilon);
}

vec4 op_inverse_deviation(vec4 variance, vec4 epsilon) { return inversesqrt(variance + epsilon); }

vec4 op_over_norm(vec4 x, vec4 norm) { return choose(equal(norm, vec4(0.0)), vec4(0.0), x / norm); }

vec4 op_finite_or_zero(vec4 x) { return choose(lessThan(abs(as_written(x)), vec4(3.4e38)), x, vec4(0.0)); }

vec4 op_shifted_exp(vec4 x, vec4 shift) { return op_exp(x - shift); }

vec4 op_mask(vec4 score, vec4 mask) { return choose(lessThan(mask, vec4(0.0)), mask, score); }

// Normalisation. The mean comes off first, since it may be large beside the spread.

vec4 op_normalise(vec4 x, vec4 mean, vec4 variance, vec4 epsilon, vec4 scale, vec4 bias) {
    return (x - mean) * (inversesqrt(variance + epsilon) * scale) + bias;
}

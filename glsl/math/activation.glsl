// Activations. They stay finite for any finite input: no exponential here gets a large argument.

vec4 op_relu(vec4 x) { return max(x, 0.0); }
ivec4 op_relu(ivec4 x) { return max(x, 0); }
uvec4 op_relu(uvec4 x) { return x; }

vec4 op_prelu(vec4 x, vec4 slope) { return max(x, 0.0) + slope * min(x, 0.0); }
ivec4 op_prelu(ivec4 x, ivec4 slope) { return max(x, 0) + slope * min(x, 0); }
uvec4 op_prelu(uvec4 x, uvec4 slope) { return x; }

vec4 op_thresholded_relu(vec4 x, vec4 alpha) { return choose(greaterThan(x, alpha), x, vec4(0.0)); }

vec4 op_sigmoid(vec4 x) { return 1.0 / (1.0 + exp(min(-x, 80.0))); }

vec4 op_silu(vec4 x) { return x * op_sigmoid(x); }

vec4 op_swish(vec4 x, vec4 alpha) { return x * op_sigmoid(alpha * x); }

vec4 op_hard_sigmoid(vec4 x, vec4 alpha, vec4 beta) { return clamp(alpha * x + beta, 0.0, 1.0); }

vec4 op_hard_swish(vec4 x) { return x * clamp(x * (1.0 / 6.0) + 0.5, 0.0, 1.0); }

// Near zero the quotient loses precision by cancellation, so a series is used there.
vec4 op_tanh(vec4 x) {
    vec4 decay = exp(-2.0 * min(abs(x), 20.0));
    vec4 series = x * (1.0 + x * x * (x * x * (2.0 / 15.0) - 1.0 / 3.0));
    return choose(greaterThan(abs(x), vec4(0.1)), sign(x) * (1.0 - decay) / (1.0 + decay), series);
}

vec4 op_elu(vec4 x, vec4 alpha) { return max(x, 0.0) + alpha * (exp(clamp(x, -80.0, 0.0)) - 1.0); }

vec4 op_selu(vec4 x, vec4 alpha, vec4 gamma) { return gamma * op_elu(x, alpha); }

vec4 op_celu(vec4 x, vec4 alpha) { return max(x, 0.0) + min(alpha * (exp(clamp(x / alpha, -80.0, 80.0)) - 1.0), 0.0); }

// Far from zero, log(1 + tail) would lose the digits of a small tail, so a series is used there.
vec4 op_softplus(vec4 x) {
    vec4 tail = exp(max(-abs(x), -80.0));
    vec4 series = tail * (1.0 + tail * (tail * (1.0 / 3.0 - tail * 0.25) - 0.5));
    return max(x, 0.0) + choose(lessThan(tail, vec4(0.04)), series, log(1.0 + tail));
}

vec4 op_softsign(vec4 x) { return x / (1.0 + abs(x)); }

vec4 op_mish(vec4 x) { return x * op_tanh(op_softplus(x)); }

vec4 op_gelu(vec4 x) { return 0.5 * x * (1.0 + op_erf(x * 0.70710678)); }

vec4 op_gelu_tanh(vec4 x) {
    vec4 near = clamp(x, -10.0, 10.0);
    return 0.5 * x * (1.0 + op_tanh(0.79788456 * (near + 0.044715 * near * near * near)));
}

vec4 op_shrink(vec4 x, vec4 limit, vec4 bias) {
    return choose(lessThan(x, -limit), x + bias, choose(greaterThan(x, limit), x - bias, vec4(0.0)));
}

// Activations. They stay finite for any finite input.

vec4 op_relu(vec4 x) { return max(x, 0.0); }
ivec4 op_relu(ivec4 x) { return max(x, 0); }
uvec4 op_relu(uvec4 x) { return x; }

vec4 op_sigmoid(vec4 x) { return 1.0 / (1.0 + exp(min(-x, 80.0))); }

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

// Integers round towards zero, which GLSL leaves open for negative operands.
vec4 op_div(vec4 a, vec4 b) { return a / b; }
ivec4 op_div(ivec4 a, ivec4 b) { return ivec4(uvec4(abs(a)) / max(uvec4(abs(b)), 1u)) * sign(a) * sign(b); }
uvec4 op_div(uvec4 a, uvec4 b) { return a / max(b, 1u) * min(b, 1u); }

ivec4 wrap_int8(ivec4 x) { return ((x + 0x80) & 0xff) - 0x80; }

ivec4 wrap_int16(ivec4 x) { return ((x + 0x8000) & 0xffff) - 0x8000; }

ivec4 wrap_uint8(ivec4 x) { return x & 0xff; }

ivec4 wrap_uint16(ivec4 x) { return x & 0xffff; }

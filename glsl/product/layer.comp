// A convolution as a matrix product: a row is an output pixel, and a step is one input slice under one tap.
// The weights are [block][step][the order of matrix.comp's tile].
layout(std430, binding = 0) readonly buffer Weights { Packed weights[]; };

#if HALF
#define weight_at(i) weights[i]
#else
#define weight_at(i) unpack(weights[i])
#endif
#define multiply_add(sum, a, b, c, d, left) add_tile_products(sum, matrix(a, b, c, d), left)

vec4 left_at(ivec4 p, int step) {
#if <%HAS_TAPS%>
    ivec4 tap = coordinates(step, <%taps%>);
    return <%x%>(ivec4(p.xy * <%spacing%>.xy + tap.yz * <%spacing%>.zw, tap.x, p.w));
#else
    return <%x%>(ivec4(p.xy * <%spacing%>.xy, step, p.w));
#endif
}

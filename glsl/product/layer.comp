// A convolution as a matrix product: a row is an output pixel, and a step is one input slice under one tap.
// The weights are [block][step][the order of matrix.comp's tile].
#if <%PACKS%>
layout(std430, binding = 0) readonly buffer Weights { uvec2 weights[]; };
#define weight_at(i) vec4(unpackHalf2x16(weights[i].x), unpackHalf2x16(weights[i].y))
#else
layout(std430, binding = 0) readonly buffer Weights { vec4 weights[]; };
#define weight_at(i) weights[i]
#endif

vec4 left_at(ivec4 p, int step) {
#if <%HAS_TAPS%>
    ivec4 tap = coordinates(step, <%taps%>);
    return <%x%>(ivec4(p.xy * <%spacing%>.xy + tap.yz * <%spacing%>.zw, tap.x, p.w));
#else
    return <%x%>(ivec4(p.xy * <%spacing%>.xy, step, p.w));
#endif
}

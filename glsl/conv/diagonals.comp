// The multiply-add of the tiled kernels. In 32 bits it is just `add_products`.
#if !HALF
#define add_tile_products add_products
#else
// NVIDIA multiplies pairs of 16-bit floats at full speed only if no operand is swizzled. So each pair of inputs is
// multiplied twice, once as it is and once swapped, and the planner stores each weight matrix by diagonals to match.
Real swapped(Real x) {
#ifdef HALF_TYPES
    // In integers, so that the compiler does not turn it back into a swizzle.
    uvec2 bits = uvec2(packFloat2x16(x.xy), packFloat2x16(x.zw));
    bits = bits >> 16 | bits << 16;
    return unpack(bits);
#else
    return x.yxwz;
#endif
}

void add_tile_products(inout Real sum, Matrix weights, Real x) {
    Real crossed = swapped(x);
#if <%HALVES_THIRD_OUTPUT%>
    // Lanes z and w each take half of the third output's inputs.
    sum += weights[0] * x.xyxy;
    sum.xy += weights[1].xy * crossed.xy;
    sum += weights[2] * x.zwzw;
    sum.xy += weights[3].xy * crossed.zw;
#else
#if INPUT_LANES == 1
    sum += weights[0] * x.x;
#else
    sum += weights[0] * x.xyxy;
    sum += weights[1] * crossed.xyxy;
#endif
#if INPUT_LANES == 3
    sum += weights[2] * x.z;
#elif INPUT_LANES == 4
    sum += weights[2] * x.zwzw;
    sum += weights[3] * crossed.zwzw;
#endif
#endif
}
#endif

vec4 whole_total(int texel) {
#if <%HALVES_THIRD_OUTPUT%>
    return vec4(totals[texel].xy, totals[texel].z + totals[texel].w, 0.0);
#else
    return totals[texel];
#endif
}

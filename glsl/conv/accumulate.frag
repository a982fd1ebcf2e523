// The accumulating convolution. A pass adds a group of input slices, or some kernel rows of one slice, to the sums
// that the pass before left in accumBuffer, for up to four output slices at once.
#pragma optionNV(unroll all)
#define WEIGHT_TEXTURE <%WEIGHT_TEXTURE%>

// Either way the weights are [input slice][row][column][target], and `first` is where this fragment's begin.
#if WEIGHT_TEXTURE
mat4 weight_block(int first, int i) {
    int at = 4 * (first + i);
    return mat4(
        <%weights%>(ivec4(at, 0, 0, 0)), <%weights%>(ivec4(at + 1, 0, 0, 0)),
        <%weights%>(ivec4(at + 2, 0, 0, 0)), <%weights%>(ivec4(at + 3, 0, 0, 0)));
}
#else
layout(std140) uniform Weights { mat4 weights[<%BLOCK_LENGTH%>]; };

mat4 weight_block(int first, int i) {
    return weights[i];
}
#endif

ivec4 beside(ivec4 p, int target) {
    return ivec4(p.xy, min(p.z + target, texels(output_size).z - 1), p.w);
}

void main() {
    ivec4 p = position();
    vec4 sum0 = vec4(0.0), sum1 = vec4(0.0), sum2 = vec4(0.0), sum3 = vec4(0.0);
#if <%ACCUMULATE%>
    sum0 = <%accumBuffer%>(p);
    sum1 = <%accumBuffer%>(beside(p, 1));
    sum2 = <%accumBuffer%>(beside(p, 2));
    sum3 = <%accumBuffer%>(beside(p, 3));
#endif

    int first = ((p.z >> 2) * texels(<%x%>_size).z + <%first_slice%>) * KERNEL_Y * KERNEL_X * TARGETS;
    for (int slice = 0; slice < <%SLICES%>; slice++) {
        for (int row = 0; row < <%ROWS%>; row++) {
            for (int column = 0; column < <%COLUMNS%>; column++) {
                ivec2 tap = p.xy * STRIDE + ivec2(column, <%first_row%> + row) * DILATION;
                vec4 x = <%x%>(ivec4(tap, <%first_slice%> + slice, p.w));
                int i = ((slice * <%ROWS%> + row) * KERNEL_X + column) * TARGETS;
                add_products(sum0, weight_block(first, i), x);
#if TARGETS > 1
                add_products(sum1, weight_block(first, i + 1), x);
#endif
#if TARGETS > 2
                add_products(sum2, weight_block(first, i + 2), x);
#endif
#if TARGETS > 3
                add_products(sum3, weight_block(first, i + 3), x);
#endif
            }
        }
    }

    target0 = stored(p, sum0);
#if TARGETS > 1
    target1 = stored(beside(p, 1), sum1);
#endif
#if TARGETS > 2
    target2 = stored(beside(p, 2), sum2);
#endif
#if TARGETS > 3
    target3 = stored(beside(p, 3), sum3);
#endif
}

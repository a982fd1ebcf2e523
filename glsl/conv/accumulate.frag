// The accumulating convolution. A pass adds a group of input slices, or some kernel rows of one slice, to the sums
// that the pass before left in accumBuffer. A fragment computes a block of pixels and slices, one for each target:
// its slices share each fetch of the input, and its pixels share each weight.
#pragma optionNV(unroll all)
#define BLOCK_X <%BLOCK_X%>
#define BLOCK_Y <%BLOCK_Y%>
const int PIXELS = BLOCK_X * BLOCK_Y;
const int OUTPUT_SLICES = TARGETS / PIXELS;

// Either way the weights are [tile][input slice][row][column][output slice], and a pass's begin at `first`.
#if <%WEIGHT_TEXTURE%>
mat4 weight_matrix(int first, int i) {
    int at = 4 * (first + i);
    return mat4(
        <%weights%>(ivec4(at, 0, 0, 0)), <%weights%>(ivec4(at + 1, 0, 0, 0)),
        <%weights%>(ivec4(at + 2, 0, 0, 0)), <%weights%>(ivec4(at + 3, 0, 0, 0)));
}
#else
layout(std140) uniform Weights { mat4 weights[<%MATRICES%>]; };

mat4 weight_matrix(int first, int i) {
    return weights[i];
}
#endif

// Where a target lies in its block.
ivec4 offset(int target) {
    return ivec4(target % BLOCK_X, target / BLOCK_X % BLOCK_Y, target / PIXELS, 0);
}

void main() {
    ivec4 p = position();
    vec4 sum[TARGETS];
    for (int i = 0; i < TARGETS; i++) {
#if <%ACCUMULATE%>
        sum[i] = <%accumBuffer%>(min(p + offset(i), texels(output_size) - 1));
#else
        sum[i] = vec4(0.0);
#endif
    }

    int tile = int(uint(p.z) / uint(<%BLOCK_SLICES%>));
    int first = (tile * texels(<%x%>_size).z + <%first_slice%>) * KERNEL_Y * KERNEL_X * OUTPUT_SLICES;
    ivec2 corner = p.xy * STRIDE + ivec2(0, <%first_row%>) * DILATION;
    for (int slice = 0; slice < <%SLICES%>; slice++) {
        for (int row = 0; row < <%ROWS%>; row++) {
            for (int column = 0; column < <%COLUMNS%>; column++) {
                vec4 x[PIXELS];
                for (int i = 0; i < PIXELS; i++) {
                    // Unrolled, the taps that pixels have in common are the same expression, and are fetched once.
                    ivec2 tap = corner + (offset(i).xy * STRIDE + ivec2(column, row) * DILATION);
                    x[i] = <%x%>(ivec4(min(tap, <%x%>_size.xy - 1), <%first_slice%> + slice, p.w));
                }
                for (int s = 0; s < OUTPUT_SLICES; s++) {
                    mat4 w = weight_matrix(first, ((slice * <%ROWS%> + row) * KERNEL_X + column) * OUTPUT_SLICES + s);
                    for (int i = 0; i < PIXELS; i++) {
                        add_products(sum[s * PIXELS + i], w, x[i]);
                    }
                }
            }
        }
    }

    // ANGLE refuses outputs that are indexed by a loop variable.
    target0 = stored(p, sum[0]);
#if TARGETS > 1
    target1 = stored(p + offset(1), sum[1]);
#endif
#if TARGETS > 2
    target2 = stored(p + offset(2), sum[2]);
#endif
#if TARGETS > 3
    target3 = stored(p + offset(3), sum[3]);
#endif
#if TARGETS > 4
    target4 = stored(p + offset(4), sum[4]);
#endif
#if TARGETS > 5
    target5 = stored(p + offset(5), sum[5]);
#endif
#if TARGETS > 6
    target6 = stored(p + offset(6), sum[6]);
#endif
#if TARGETS > 7
    target7 = stored(p + offset(7), sum[7]);
#endif
}

// The accumulating convolution. A pass adds a group of input slices, or some kernel rows of one slice, to the sums
// that the pass before left in accumBuffer. With PARTS, one pass sums all the groups side by side instead.
#if <%FORCES_UNROLLING%>
#pragma optionNV(unroll all)
#endif

// The weights are [tile][input slice][row][column][output slice]. In a texture, this pass's weights begin at `first`.
#if <%WEIGHT_TEXTURE%>
mat4 weight_matrix(int first, int i) {
    return nth_matrix(first + i);
}
#else
layout(std140) uniform Weights { mat4 weights[<%MATRICES%>]; };

mat4 weight_matrix(int first, int i) {
    return weights[i];
}
#endif

// Once the loops are unrolled, the compiler merges the fetches that neighbouring pixels have in common.
vec4 tap(ivec4 corner, ivec2 xy, int slice) {
    return <%x%>(ivec4(min(corner.xy + xy, <%x%>_size.xy - 1), corner.z + slice, corner.w));
}

#if <%WINOGRAD%>
// Winograd's F(2,3) along x: two neighbours take four products for each kernel row, not six.
void add_slices(ivec4 corner, int first, int slices) {
    vec4 at_point[2 * TEXELS];
    SET_ALL(at_point, 2 * TEXELS, vec4(0.0));
    for (int slice = 0; slice < slices; slice++) {
        // Not an array of mat4: Mesa 22.3 gets a column of one wrong when it is a function's argument.
        vec4 points[4 * (BLOCK_Y + 2)];
        for (int y = 0; y < BLOCK_Y + 2; y++) {
            vec4 b = tap(corner, ivec2(1, y), slice), c = tap(corner, ivec2(2, y), slice);
            points[4 * y] = tap(corner, ivec2(0, y), slice) - c;
            points[4 * y + 1] = b + c;
            points[4 * y + 2] = c - b;
            points[4 * y + 3] = b - tap(corner, ivec2(3, y), slice);
        }
        for (int row = 0; row < 3; row++) {
            for (int i = 0; i < 4 * BLOCK_SLICES; i++) {
                int point = i / BLOCK_SLICES, s = i % BLOCK_SLICES;
                mat4 w = weight_matrix(first, (slice * 3 + row) * 4 * BLOCK_SLICES + i);
                for (int y = 0; y < BLOCK_Y; y++) {
                    add_products(at_point[(s * BLOCK_Y + y) * 4 + point], w, points[4 * (y + row) + point]);
                }
            }
        }
    }
    for (int i = 0; i < TEXELS; i += 2) {
        totals[i] += at_point[2 * i] + at_point[2 * i + 1] + at_point[2 * i + 2];
        totals[i + 1] += at_point[2 * i + 1] - at_point[2 * i + 2] - at_point[2 * i + 3];
    }
}
#else
void add_slices(ivec4 corner, int first, int slices) {
    for (int slice = 0; slice < slices; slice++) {
        for (int row = 0; row < <%ROWS%>; row++) {
            for (int column = 0; column < <%COLUMNS%>; column++) {
                vec4 x[PIXELS];
                for (int i = 0; i < PIXELS; i++) {
                    x[i] = tap(corner, offset(i).xy * STRIDE + ivec2(column, row) * DILATION, slice);
                }
                for (int s = 0; s < BLOCK_SLICES; s++) {
                    mat4 w = weight_matrix(first, ((slice * <%ROWS%> + row) * KERNEL_X + column) * BLOCK_SLICES + s);
                    for (int i = 0; i < PIXELS; i++) {
                        add_products(totals[s * PIXELS + i], w, x[i]);
                    }
                }
            }
        }
    }
}
#endif

void convolve(ivec4 p) {
#if <%ACCUMULATE%>
    for (int i = 0; i < TEXELS; i++) {
        totals[i] = <%accumBuffer%>(min(p + offset(i), output_texels - 1));
    }
#endif
    int first_slice = <%first_slice%>, slices = <%SLICES%>, input_slices = texels(<%x%>_size).z;
#if <%PARTS%>
    first_slice = next_digit(p.w, <%parts%>) * slices;
    slices = min(slices, input_slices - first_slice);
#endif
    int tile = int(uint(p.z) / uint(<%TILE_SLICES%>));
    int first = (tile * input_slices + first_slice) * KERNEL_Y * KERNEL_X * BLOCK_SLICES;
    ivec2 corner = p.xy * STRIDE + ivec2(0, <%first_row%>) * DILATION;
    add_slices(ivec4(corner, first_slice, p.w), first, slices);
}

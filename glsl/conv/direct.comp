// Convolution in registers: a thread computes PIXELS x SLICES texels. Pixels are numbered across the whole batch, so
// that small feature maps still fill a workgroup. If the GPU would still be idle, SPLIT threads divide the input
// channels among them. The weights are [block of SLICES][input slice][row][column][slice].
#define PIXELS <%PIXELS%>
#define SLICES <%SLICES%>
#define LANES <%LANES%>
#define SPLIT <%SPLIT%>
#define BLOCKS <%BLOCKS%>
layout(local_size_x = LANES, local_size_y = SPLIT, local_size_z = BLOCKS) in;

#if SPLIT > 1
shared vec4 partial[TEXELS][LANES * SPLIT * BLOCKS];
#endif

void main() {
    ivec3 local = ivec3(gl_LocalInvocationID);
    int pixel_group = group_id().x / <%block_groups%>;
    int block = (group_id().x - pixel_group * <%block_groups%>) * BLOCKS + local.z;
    int input_slices = texels(<%x%>_size).z;

    ivec4 p[PIXELS];
    for (int i = 0; i < PIXELS; i++) {
        p[i] = coordinates((pixel_group * PIXELS + i) * LANES + local.x, ivec4(output_size.xy, 1, output_size.w));
    }
    begin_sums();

    for (int slice = local.y; slice < input_slices; slice += <%stride%>) {
        for (int row = 0; row < <%ROWS%>; row++) {
            int first = ((block * input_slices + slice) * KERNEL_Y + row) * KERNEL_X * SLICES;
            for (int column = 0; column < <%COLUMNS%>; column++) {
                vec4 x[PIXELS];
                for (int i = 0; i < PIXELS; i++) {
                    ivec2 tap = p[i].xy * STRIDE + ivec2(column, row) * DILATION;
                    x[i] = <%x%>(ivec4(tap, slice, min(p[i].w, output_size.w - 1)));
                }
                for (int s = 0; s < SLICES; s++) {
                    mat4 w = nth_matrix(first + column * SLICES + s);
                    for (int i = 0; i < PIXELS; i++) {
                        add_products(totals[i * SLICES + s], w, x[i]);
                    }
                }
            }
        }
    }

#if SPLIT > 1
    int thread = int(gl_LocalInvocationIndex);
    for (int i = 0; i < TEXELS; i++) {
        partial[i][thread] = totals[i];
    }
    memoryBarrierShared();
    barrier();
    // The threads that divided the input channels also divide the final sums and stores.
    for (int i = local.y; i < TEXELS; i += SPLIT) {
        vec4 total = vec4(0.0);
        for (int part = 0; part < <%split_threads%>; part++) {
            total += partial[i][thread + (part - local.y) * LANES];
        }
        int pixel = (pixel_group * PIXELS + i / SLICES) * LANES + local.x;
        store(coordinates(pixel, ivec4(output_size.xy, 1, output_size.w)) + ivec4(0, 0, block * SLICES + i % SLICES, 0), total);
    }
#else
    for (int i = 0; i < TEXELS; i++) {
        store(p[i / SLICES] + ivec4(0, 0, block * SLICES + i % SLICES, 0), totals[i]);
    }
#endif
}

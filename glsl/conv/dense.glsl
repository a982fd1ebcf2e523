// Dense convolution in registers, for GPUs that have few of them. The input slices are the innermost loop, which then
// has nothing to do but fetch and multiply.
#pragma optionNV(unroll all)
// A run is the 16-bit products that are summed before they are added to the 32-bit total. It is either a whole row of
// the kernel, or RUN_SLICES slices of one tap, which is a power of two.
#define RUN_IS_ROW <%RUN_IS_ROW%>
#define RUN_SLICES <%RUN_SLICES%>

// `step` counts taps and input slices together.
#if <%WEIGHT_TEXTURE%> && <%ONE_OUTPUT%>
Matrix weight_matrix(int step, int block, int slice) {
    Real row = real(<%weights%>(ivec4(step, 0, 0, 0)));
    return matrix(row.xxxx, row.yyyy, row.zzzz, row.wwww);
}
#elif <%WEIGHT_TEXTURE%>
// The texture is laid out so that addressing it takes no arithmetic: x is the step, y is the block, and each column of
// each matrix has a layer.
Matrix weight_matrix(int step, int block, int slice) {
    ivec4 at = ivec4(step, block, 4 * slice, 0), next = ivec4(0, 0, 1, 0);
    // NVIDIA refuses to return an array of 16-bit vectors that is made straight from fetches.
    Real a = real(<%weights%>(at)), b = real(<%weights%>(at + next));
    Real c = real(<%weights%>(at + 2 * next)), d = real(<%weights%>(at + 3 * next));
    return matrix(a, b, c, d);
}
#else
#define weight_matrix(step, block, slice) nth_matrix((step) * BLOCK_SLICES + (slice))
#endif

void add_slice(ivec3 addresses[PIXELS], int slice, int item, int step, int block) {
    Real x[PIXELS];
    for (int i = 0; i < PIXELS; i++) {
        x[i] = input_at(addresses[i], slice, item);
    }
    for (int s = 0; s < BLOCK_SLICES; s++) {
        Matrix w = weight_matrix(step, block, s);
        for (int i = 0; i < PIXELS; i++) {
            add_products(sums[s * PIXELS + i], w, x[i]);
        }
    }
}

// These are do-while loops because a test at the end overlaps with the arithmetic, while one at the start would stall.
void convolve(ivec4 p) {
    int input_slices = <%input_slices%>;
    int block = int(uint(p.z) / uint(BLOCK_SLICES)), item = item_of(<%IS_BATCH%> == 1 ? p.w : 0);
    int step = <%WEIGHT_TEXTURE%> == 1 ? 0 : block * (KERNEL_Y * KERNEL_X * input_slices);
    int row = 0;
    do {
        int column = 0;
        do {
            ivec2 corner = load_position(p).xy;
            ivec3 addresses[PIXELS];
            for (int i = 0; i < PIXELS; i++) {
                addresses[i] = address_of((corner + offset(i).xy) * STRIDE + ivec2(column, row) * DILATION);
            }
            int slice = 0;
#if RUN_IS_ROW
            do {
                add_slice(addresses, slice, item, step++, block);
            } while (++slice < input_slices);
#else
            do {
                do {
                    add_slice(addresses, slice, item, step++, block);
                } while (++slice < input_slices && (slice & (RUN_SLICES - 1)) != 0);
                flush_sums();
            } while (slice < input_slices);
#endif
        } while (++column < <%COLUMNS%>);
#if RUN_IS_ROW
        flush_sums();
#endif
    } while (++row < <%ROWS%>);
}

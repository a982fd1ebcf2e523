// Multiplies the staged input by the weights of a 1x1 layer, for one block of its output slices, and hands each result
// to the layer's `result` function. A thread's number is made of its lane among the pixels, its part of the input
// slices, and its output slice.
void <%layer%>_product(int block) {
    int input_slices = <%shape%>.x, output_slices = <%shape%>.y, split_bits = <%shape%>.z;
    int thread = int(gl_LocalInvocationIndex), split = 1 << split_bits, slice_bits = lane_bits + split_bits;
    int lane = thread & ((1 << lane_bits) - 1), part = (thread >> lane_bits) & (split - 1);
    int first_slice = (block * THREADS) >> slice_bits;
    int row = min(first_slice + (thread >> slice_bits), output_slices - 1);

    begin_sums();
    for (int start = part; start < input_slices; start += DEPTH * split) {
        for (int step = 0; step < DEPTH; step++) {
            int slice = min(start + step * split, input_slices - 1);
            mat4 w = <%layer%>_matrix(row, slice, input_slices);
            for (int i = 0; i < PIXELS; i++) {
                vec4 x = staged[(slice << pixel_bits) + (i << lane_bits) + lane];
                x = choose(bvec4(step == 0 || slice == start + step * split), x, vec4(0.0));
                totals[i] = totals[i] + w[0] * x.x + w[1] * x.y + w[2] * x.z + w[3] * x.w;
            }
        }
    }
    for (int i = 0; i < PIXELS; i++) {
        partial[i * THREADS + thread] = totals[i];
    }
    wait_for_group();

    // Each thread adds up results for its own pixel, whose position it knows already.
    int slices = min(THREADS >> slice_bits, output_slices - first_slice);
    for (int slice = thread >> pixel_bits; slice < slices; slice += THREADS >> pixel_bits) {
        int first_part = (own_pixel >> lane_bits) * THREADS + (slice << slice_bits) + lane;
        vec4 total = vec4(0.0);
        for (int other = 0; other < split; other++) {
            total += partial[first_part + (other << lane_bits)];
        }
        <%layer%>_result(first_slice + slice, total);
    }
}

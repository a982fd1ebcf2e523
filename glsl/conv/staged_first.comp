// A 1x1 layer inside the pass of the 1x1 layer after it. Its results take the place of its input in shared memory.
mat4 first_matrix(int output_slice, int input_slice, int input_slices) {
    ivec4 at = ivec4(input_slice, 4 * output_slice, 0, 0), next = ivec4(0, 1, 0, 0);
    return mat4(<%weights%>(at), <%weights%>(at + next), <%weights%>(at + 2 * next), <%weights%>(at + 3 * next));
}

void first_result(int slice, vec4 total) {
    ivec4 p = within_batch(slice);
    first_total = total;
    staged[(slice << pixel_bits) + own_pixel] = <%x%>(p);
    if (<%has_side_result%> == 1 && first_block == 0 && p.w == own_position.w) {
        store_side_result(p);
    }
}

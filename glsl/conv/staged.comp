// One or two 1x1 convolutions, whose input can be computed in the same pass. A workgroup evaluates each input texel of
// its pixels once, into shared memory, and then multiplies.

void stage_input() {
    for (int i = int(gl_LocalInvocationIndex); i < texels(<%x%>_size).z << pixel_bits; i += THREADS) {
        staged[i] = <%x%>(within_batch(i >> pixel_bits));
    }
    wait_for_group();
}

// The workgroups that have the same pixels divide the blocks of output slices among them.
void main() {
    int sharing_groups = <%blocks%>.x, own_blocks = <%blocks%>.y;
    int pixel_group = int(uint(group_id().x) / uint(sharing_groups));
    own_pixel = int(gl_LocalInvocationIndex) & ((1 << pixel_bits) - 1);
    own_position = coordinates((pixel_group << pixel_bits) + own_pixel, ivec4(output_size.xy, 1, output_size.w));
    first_block = (group_id().x - pixel_group * sharing_groups) * own_blocks;
    stage_input();
#if <%HAS_FIRST_LAYER%>
    first_product(0);
    for (int block = 0; block < own_blocks; block++) {
        wait_for_group();
        last_product(first_block + block);
    }
#else
    last_product(first_block);
#endif
}

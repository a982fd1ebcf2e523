// A 1x1 convolution whose input can be computed in the same pass. A workgroup evaluates each input texel of its
// pixels once, into shared memory, and then multiplies. Pixels are numbered across the whole batch.
#pragma optionNV(unroll all)
#define PIXELS <%PIXELS%>

// [output slice][lane of an input slice][input slice], so that neighbouring threads read neighbouring weights.
layout(std430, binding = 0) readonly buffer Weights { Packed weights[]; };
// First the input, as [slice][pixel], and then each thread's sums.
shared vec4 scratch[<%SHARED_LENGTH%>];

ivec4 pixel_at(int index) {
    return coordinates(index, ivec4(output_size.xy, 1, output_size.w));
}

mat4 weight_matrix(int output_slice, int input_slice, int input_slices) {
    ivec4 at = input_slice + (4 * output_slice + ivec4(0, 1, 2, 3)) * input_slices;
    return mat4(unpack(weights[at.x]), unpack(weights[at.y]), unpack(weights[at.z]), unpack(weights[at.w]));
}

void stage_input(int first_pixel, int pixel_bits, int input_slices) {
    int thread = int(gl_LocalInvocationIndex);
    ivec4 p = pixel_at(first_pixel + (thread & ((1 << pixel_bits) - 1)));
    p.w = min(p.w, output_size.w - 1);
#if <%HAS_DENSE_PRODUCER%>
    sum_dense_layer(p.w);
#endif
    for (int i = thread; i < input_slices << pixel_bits; i += THREADS) {
        scratch[i] = <%x%>(ivec4(p.xy, i >> pixel_bits, p.w));
    }
    memoryBarrierShared();
    barrier();
}

// A thread's number is made of its lane among the pixels, its part of the input slices, and its output slice. The
// counts of all three are uniforms, so that layers of any size share a program.
void main() {
    int lane_bits = <%shape%>.x, split_bits = <%shape%>.y, blocks = <%shape%>.z, pixel_bits = <%shape%>.w;
    int thread = int(gl_LocalInvocationIndex), split = 1 << split_bits;
    int lane = thread & ((1 << lane_bits) - 1), part = (thread >> lane_bits) & (split - 1);
    int pixel_group = group_id().x / blocks, block = group_id().x - pixel_group * blocks;
    int output_slice = (block * THREADS + thread) >> (lane_bits + split_bits);
    int input_slices = texels(<%x%>_size).z;

    int row = min(output_slice, output_texels.z - 1);
    stage_input(pixel_group << pixel_bits, pixel_bits, input_slices);
    begin_sums();
    for (int slice = part; slice < input_slices; slice += split) {
        mat4 w = weight_matrix(row, slice, input_slices);
        for (int i = 0; i < PIXELS; i++) {
            add_products(totals[i], w, scratch[(slice << pixel_bits) + (i << lane_bits) + lane]);
        }
    }

    barrier();
    for (int i = 0; i < PIXELS; i++) {
        scratch[i * THREADS + thread] = totals[i];
    }
    memoryBarrierShared();
    barrier();
    // The threads that divided the input slices also divide the final sums and stores.
    for (int i = part; i < PIXELS; i += split) {
        vec4 total = vec4(0.0);
        for (int other = 0; other < split; other++) {
            total += scratch[i * THREADS + thread + ((other - part) << lane_bits)];
        }
        store(pixel_at((pixel_group << pixel_bits) + (i << lane_bits) + lane) + ivec4(0, 0, output_slice, 0), total);
    }
}

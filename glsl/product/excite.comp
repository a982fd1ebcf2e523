// Both layers of a squeeze-and-excite block, which work on one pixel. Every workgroup computes the whole hidden vector,
// and then its own slices of the result. In both layers, several threads divide the inputs of each output slice.
#define THREADS <%THREADS%>
layout(local_size_x = THREADS) in;

shared vec4 partial[THREADS];
shared vec4 hidden[THREADS];

// The weights have a column for each input. A column past the end is clamped, and is then multiplied by zero.
#define WEIGHTS(of, step, slice, i) of(ivec4(min(4 * (step) + (i), last_input), 0, slice, 0))

// A tree reduction, after which the first `1 << slice_bits` threads hold the totals.
vec4 sum_across_threads(vec4 sum, int slice_bits) {
    int thread = int(gl_LocalInvocationIndex);
    partial[thread] = sum;
    for (int gap = THREADS >> 1; gap >= 1 << slice_bits; gap >>= 1) {
        memoryBarrierShared();
        barrier();
        if (thread < gap) {
            sum += partial[thread + gap];
            partial[thread] = sum;
        }
    }
    return sum;
}

void squeeze(int item) {
    int thread = int(gl_LocalInvocationIndex), bits = <%slice_bits%>.x, last_input = <%x%>_size.z - 1;
    int slice = min(thread & ((1 << bits) - 1), texels(<%bias%>_size).z - 1);
    vec4 sum = vec4(0.0);
    for (int step = thread >> bits; 4 * step <= last_input; step += THREADS >> bits) {
        vec4 x = choose(used_lanes(step, <%x%>_size), <%x%>(ivec4(0, 0, step, item)), vec4(0.0));
        multiply_add(
            sum, WEIGHTS(<%first%>, step, slice, 0), WEIGHTS(<%first%>, step, slice, 1),
            WEIGHTS(<%first%>, step, slice, 2), WEIGHTS(<%first%>, step, slice, 3), x);
    }
    sum = sum_across_threads(sum, bits) + <%bias%>(ivec4(0, 0, slice, item));
    hidden[thread] = choose(used_lanes(slice, <%bias%>_size), <%ACTIVATION%>(sum), vec4(0.0));
    memoryBarrierShared();
    barrier();
}

void main() {
    int thread = int(gl_LocalInvocationIndex), bits = <%slice_bits%>.y, last_input = <%bias%>_size.z - 1;
    int item = group_id().x / <%blocks%>;
    int slice = ((group_id().x - item * <%blocks%>) << bits) + (thread & ((1 << bits) - 1));
    squeeze(item);

    vec4 sum = vec4(0.0);
    for (int step = thread >> bits; 4 * step <= last_input; step += THREADS >> bits) {
        int within = min(slice, output_texels.z - 1);
        multiply_add(
            sum, WEIGHTS(<%second%>, step, within, 0), WEIGHTS(<%second%>, step, within, 1),
            WEIGHTS(<%second%>, step, within, 2), WEIGHTS(<%second%>, step, within, 3), hidden[step]);
    }
    sum = sum_across_threads(sum, bits);
    if (thread < 1 << bits) {
        store(ivec4(0, 0, slice, item), sum);
    }
}

// A dense layer on one pixel, inside the pass of the layer that reads it, as in a squeeze-and-excite block. The whole
// workgroup must call `sum_dense_layer` first, in which several threads divide the inputs of each output slice.
shared vec4 dense_sums[THREADS];

void sum_dense_layer(int item) {
    int thread = int(gl_LocalInvocationIndex), input_slices = texels(<%x%>_size).z;
    int slice = min(thread & ((1 << <%slice_bits%>) - 1), texels(<%self%>_size).z - 1);
    vec4 sum = vec4(0.0);
    for (int step = thread >> <%slice_bits%>; step < input_slices; step += THREADS >> <%slice_bits%>) {
        sum += nth_matrix(slice * input_slices + step) * <%x%>(ivec4(0, 0, step, item));
    }
    dense_sums[thread] = sum;
    memoryBarrierShared();
    barrier();
}

vec4 <%self%>(ivec4 p) {
    int end = min(texels(<%x%>_size).z << <%slice_bits%>, THREADS);
    vec4 sum = vec4(0.0);
    for (int thread = p.z; thread < end; thread += 1 << <%slice_bits%>) {
        sum += dense_sums[thread];
    }
    return sum;
}

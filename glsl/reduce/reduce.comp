// One stage of a reduction. Several threads divide each chunk, and merge their results through shared memory.
#define THREADS <%THREADS%>
layout(local_size_x = THREADS) in;

#if <%SHARES_CHUNKS%>
shared State partial[THREADS];
#endif

void main() {
    int thread = int(gl_LocalInvocationIndex);
    int chunk_threads = 1 << <%chunk_thread_bits%>;
    int chunk_thread = thread & (chunk_threads - 1);
    ivec4 extent = output_texels / ivec4(1, 1, MOMENTS == 1 ? 4 : 1, 1);
    ivec4 p = coordinates(group_id().x * (THREADS >> <%chunk_thread_bits%>) + (thread >> <%chunk_thread_bits%>), extent);

    State state = EMPTY;
    if (p.w < extent.w) {
        state = reduce_chunk(p, chunk_thread, chunk_threads);
    }
#if <%SHARES_CHUNKS%>
    for (int gap = chunk_threads >> 1; gap > 0; gap >>= 1) {
        if (chunk_thread >= gap && chunk_thread < 2 * gap) {
            partial[thread] = state;
        }
        memoryBarrierShared();
        barrier();
        if (chunk_thread < gap) {
            state = merge(state, partial[thread + gap]);
        }
    }
#endif

    if (chunk_thread == 0) {
        state = finalise(state);
#if MOMENTS
        for (int moment = 0; moment < 3; moment++) {
            store(ivec4(p.xy, 4 * p.z + moment, p.w), state[moment]);
        }
#else
        store(p, state);
#endif
    }
}

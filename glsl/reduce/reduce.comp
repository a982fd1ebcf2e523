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
    // Each level merges up to eight states, since a barrier costs more than a merge.
    for (int count = chunk_threads; count > 1; count >>= 3) {
        int remaining = max(count >> 3, 1);
        if (chunk_thread >= remaining && chunk_thread < count) {
            partial[thread] = state;
        }
        memoryBarrierShared();
        barrier();
        for (int gap = remaining; gap < count && chunk_thread < remaining; gap += remaining) {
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

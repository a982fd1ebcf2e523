// One level of a reduction tree. Each fragment reduces one chunk.
void main() {
    ivec4 p = position();
    State state = finalise(reduce_chunk(ivec4(p.xy, MOMENTS == 1 ? p.z >> 2 : p.z, p.w), 0, 1));
#if MOMENTS && TARGETS == 1
    target0 = stored(p, (p.z & 3) == 0 ? state[0] : (p.z & 3) == 1 ? state[1] : state[2]);
#elif MOMENTS
    target0 = stored(p, state[0]);
    target1 = stored(p + ivec4(0, 0, 1, 0), state[1]);
    target2 = stored(p + ivec4(0, 0, 2, 0), state[2]);
#else
    target0 = stored(p, state);
#endif
}

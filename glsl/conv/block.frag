// Each fragment computes one block of texels, and writes each texel to its own render target.
void main() {
    ivec4 p = position();
    begin_sums();
    convolve(p);

    // ANGLE refuses outputs that are indexed by a loop variable.
    target0 = stored(p, totals[0]);
#if TARGETS > 1
    target1 = stored(p + offset(1), totals[1]);
#endif
#if TARGETS > 2
    target2 = stored(p + offset(2), totals[2]);
#endif
#if TARGETS > 3
    target3 = stored(p + offset(3), totals[3]);
#endif
#if TARGETS > 4
    target4 = stored(p + offset(4), totals[4]);
#endif
#if TARGETS > 5
    target5 = stored(p + offset(5), totals[5]);
#endif
#if TARGETS > 6
    target6 = stored(p + offset(6), totals[6]);
#endif
#if TARGETS > 7
    target7 = stored(p + offset(7), totals[7]);
#endif
}

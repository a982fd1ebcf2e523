// A thread's accumulators. A kernel adds products to `sums`, and calls `flush_sums` before 16 bits could overflow.
const int TEXELS = <%TEXELS%>;

// The 32-bit totals and the thread's position are not used in the inner loop, so where registers are scarce they live
// in shared memory. Each thread touches only its own entries, so no barrier is needed.
#if <%SHARING_THREADS%> > 0
shared vec4 totals[<%SHARING_THREADS%> * TEXELS];
shared ivec4 positions[<%SHARING_THREADS%>];
#define TOTAL(texel) totals[int(gl_LocalInvocationIndex) * TEXELS + (texel)]
#define save_position(p) positions[gl_LocalInvocationIndex] = p
#define load_position(p) positions[gl_LocalInvocationIndex]
#else
<%TEXEL%> totals[TEXELS];
#define TOTAL(texel) totals[texel]
#define save_position(p)
#define load_position(p) p
#endif

#if HALF
Real sums[TEXELS];
#else
#define sums totals
#endif

void begin_sums() {
#if <%SHARING_THREADS%> > 0
    for (int i = 0; i < <%texels%>; i++) {
        TOTAL(i) = vec4(0.0);
    }
#else
    SET_ALL(totals, TEXELS, <%TEXEL%>(0));
#endif
#if HALF
    SET_ALL(sums, TEXELS, real(vec4(0.0)));
#endif
}

void flush_sums() {
#if HALF
    for (int i = 0; i < TEXELS; i++) {
        TOTAL(i) += vec4(sums[i]);
    }
    SET_ALL(sums, TEXELS, real(vec4(0.0)));
#endif
}

// A reduction's accumulator, and the loop that reduces one chunk of the input. Both back ends use this.
#define MOMENTS <%MOMENTS%>

#if MOMENTS
// The count, the mean, and the sum of squared distances from the mean. Merging these (Chan, Golub and LeVeque)
// never subtracts two large sums.
#define State mat3x4
#define EMPTY mat3x4(0.0)

State merge(State a, State b) {
    vec4 count = a[0] + b[0];
    vec4 share = b[0] / max(count, 1.0);
    vec4 gap = b[1] - a[1];
    return State(count, a[1] + gap * share, a[2] + b[2] + gap * (gap * (a[0] * share)));
}

State across_lanes(State s) {
    s = merge(s, State(s[0].zwxy, s[1].zwxy, s[2].zwxy));
    return merge(s, State(s[0].yxwz, s[1].yxwz, s[2].yxwz));
}

State item(ivec4 p) {
#if <%FIRST%>
    bvec4 used = <%MASK_LANES%> == 1 ? used_lanes(p.z, <%x%>_size) : bvec4(true);
    return State(vec4(used), choose(used, <%x%>(p), vec4(0.0)), vec4(0.0));
#else
    return State(<%x%>(p * ivec4(1, 1, 4, 1)), <%x%>(ivec4(p.xy, 4 * p.z + 1, p.w)), <%x%>(ivec4(p.xy, 4 * p.z + 2, p.w)));
#endif
}
#else
#define State <%TEXEL%>
#define EMPTY <%TEXEL%>(<%FROM_BITS%>(<%identity%>))

State merge(State a, State b) {
    return <%MERGE%>(a, b);
}

State across_lanes(State s) {
    s = merge(s, s.zwxy);
    return merge(s, s.yxwz);
}

State item(ivec4 p) {
    return <%MASK_LANES%> == 1 ? choose(used_lanes(p.z, <%x%>_size), <%x%>(p), EMPTY) : <%x%>(p);
}
#endif

State accumulate(State state, ivec4 p) {
#if MOMENTS && <%FIRST%> && !<%MASK_LANES%>
    // Welford's step: the merge with a single element, where every lane has the same count.
    float count = state[0].x + 1.0;
    vec4 value = <%x%>(p), gap = value - state[1], mean = state[1] + gap * (1.0 / count);
    return State(vec4(count), mean, state[2] + gap * (value - mean));
#else
    return merge(state, item(p));
#endif
}

// Reduces items `first`, `first + step` ... of the chunk that belongs at position `p` of this stage's result. `along`
// marks the component of `p` that counts chunks, and `span` is the extent of the reduced components.
State reduce_chunk(ivec4 p, int first, int step) {
    ivec4 span = <%span%>;
    ivec4 chunk = p * <%along%>;
    int begin = (chunk.x + chunk.y + chunk.z + chunk.w) * <%chunk%>;
    int end = min(begin + <%chunk%>, span.x * span.y * span.z * span.w);
    ivec4 offset = coordinates(begin + first, span);
    ivec4 stride = coordinates(step, span);
    State state = EMPTY;
    for (int i = begin + first; i < end; i += step) {
        state = accumulate(state, p - chunk + offset);
        // Advancing the coordinates with carries saves three divisions for each item.
        offset += stride;
        offset.xy += offset.x >= span.x ? ivec2(-span.x, 1) : ivec2(0);
        offset.yz += offset.y >= span.y ? ivec2(-span.y, 1) : ivec2(0);
        offset.zw += offset.z >= span.z ? ivec2(-span.z, 1) : ivec2(0);
    }
    return state;
}

State finalise(State state) {
#if <%LAST%> && <%ACROSS_LANES%>
    state = across_lanes(state);
#endif
#if <%LAST%> && MOMENTS
    state[2] /= max(state[0], 1.0);
#endif
    return state;
}

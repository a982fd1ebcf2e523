// A box filter, with its centre and span in texels. A span of one texel gives bilinear filtering, which a sampler
// cannot do for 32-bit textures.
vec4 <%name%>_box(<%SAMPLER%> plane, vec2 centre, vec2 span) {
    vec2 low = centre - 0.5 * span, nearest = floor(low + 0.5);
    // Rounding errors must not blur a picture that keeps its size.
    if (span == vec2(1.0) && all(lessThan(abs(low - nearest), vec2(1.0 / 512.0)))) {
        return <%name%>_texel(plane, ivec2(nearest));
    }
    // A larger area is sampled evenly, and not at every texel.
    const int most_taps = 64;
    vec2 first = floor(low), start = low - first, end = start + span;
    vec2 stride = ceil(span / float(most_taps));
    ivec2 taps = min(ivec2(ceil(end / stride)), most_taps + 1);
    vec4 sum = vec4(0.0);
    for (int y = 0; y < taps.y; y++) {
        for (int x = 0; x < taps.x; x++) {
            vec2 corner = vec2(x, y) * stride;
            vec2 weight = min(corner + stride, end) - max(corner, start);
            sum += weight.x * weight.y * <%name%>_texel(plane, ivec2(first + corner + floor(0.5 * stride)));
        }
    }
    return sum / (span.x * span.y);
}

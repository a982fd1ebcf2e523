// The mean or the maximum of bilinear samples in each bin of each region. Samples more than a texel outside the map
// are 0. On a large map, several parts share a bin's rows of samples.
vec4 <%self%>(ivec4 p) {
    int part = p.y / <%bins%>.y, batch = int(<%batches%>_at(p.w));
    vec4 region = <%regions%>(ivec4(0, 0, 0, p.w)) * <%scale%> - (<%HALF_PIXEL%> == 1 ? 0.5 : 0.0);
    vec2 size = <%HALF_PIXEL%> == 1 ? region.zw - region.xy : max(region.zw - region.xy, 1.0);
    vec2 bin = vec2(exact_quotient(size.x, <%bins%>.x), exact_quotient(size.y, <%bins%>.y));
    vec2 start = region.xy + vec2(p.x, p.y - part * <%bins%>.y) * bin;
    vec2 extent = vec2(<%x%>_size.xy);
    vec2 samples = <%samples%> > 0 ? vec2(<%samples%>) : min(ceil(bin), 1e9);
    if (!(samples.x > 0.0 && samples.y > 0.0) || batch < 0 || batch >= <%x%>_size.w) {
        return vec4(0.0);
    }
    vec2 spacing = bin / samples;
    ivec2 first = ivec2(0), end = ivec2(samples);
    if (<%samples%> == 0) {
        // A region may be far larger than the map.
        first = ivec2(clamp(floor((-1.0 - start) / spacing) - 1.0, vec2(0.0), samples));
        end = min(ivec2(clamp(ceil((extent - start) / spacing) + 1.0, vec2(0.0), samples)), first + <%reach%>.xy);
    }
    bool is_whole = first == ivec2(0) && end == ivec2(samples);
    vec4 total = vec4(<%MAX%> == 1 && is_whole ? -3.4e38 : 0.0);
    for (int y = first.y + part; y < end.y; y += <%parts%>) {
        for (int x = first.x; x < end.x; x++) {
            vec2 at = start + (vec2(x, y) + 0.5) * spacing;
            bool inside = all(greaterThanEqual(at, vec2(-1.0))) && all(lessThanEqual(at, extent));
            at = inside ? clamp(at, vec2(0.0), extent - 1.0) : vec2(0.0);
            ivec2 low = ivec2(at), high = min(low + 1, <%x%>_size.xy - 1);
            vec2 far = at - vec2(low), near = 1.0 - far;
            vec4 a = near.x * near.y * <%x%>(ivec4(low, p.z, batch));
            vec4 b = far.x * near.y * <%x%>(ivec4(high.x, low.y, p.z, batch));
            vec4 c = near.x * far.y * <%x%>(ivec4(low.x, high.y, p.z, batch));
            vec4 d = far.x * far.y * <%x%>(ivec4(high, p.z, batch));
#if <%MAX%>
            // ONNX takes the largest of the four terms, not their sum.
            total = max(total, inside ? max(max(a, b), max(c, d)) : vec4(0.0));
#else
            total += inside ? a + b + c + d : vec4(0.0);
#endif
        }
    }
    return <%MAX%> == 1 ? total : total / (samples.x * samples.y);
}

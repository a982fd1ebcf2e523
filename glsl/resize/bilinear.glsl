// Linear resizing of the height and width. The result's texel p lies at `line.zw + p * line.xy` in the input.
vec4 <%self%>(ivec4 p) {
    ivec2 last = <%x%>_size.xy - 1;
    vec2 source = clamp(<%line%>.zw + vec2(p.xy) * <%line%>.xy, vec2(0.0), vec2(last));
    ivec2 low = min(ivec2(source), last), high = min(low + 1, last);
    vec2 part = source - vec2(low);
    vec4 top = mix(<%x%>(ivec4(low, p.zw)), <%x%>(ivec4(high.x, low.y, p.zw)), part.x);
    vec4 bottom = mix(<%x%>(ivec4(low.x, high.y, p.zw)), <%x%>(ivec4(high, p.zw)), part.x);
    return mix(top, bottom, part.y);
}

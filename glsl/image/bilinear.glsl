// Samples one slice of a tensor bilinearly. Only the texels from `bounds.xy` to `bounds.zw` are read.
vec4 <%x%>_between(vec2 point, int slice, ivec4 bounds) {
    ivec2 first = ivec2(floor(point - 0.5));
    ivec2 low = clamp(first, bounds.xy, bounds.zw), high = clamp(first + 1, bounds.xy, bounds.zw);
    vec2 weight = fract(point - 0.5);
    vec4 upper = mix(<%x%>(ivec4(low, slice, 0)), <%x%>(ivec4(high.x, low.y, slice, 0)), weight.x);
    vec4 lower = mix(<%x%>(ivec4(low.x, high.y, slice, 0)), <%x%>(ivec4(high, slice, 0)), weight.x);
    return mix(upper, lower, weight.y);
}

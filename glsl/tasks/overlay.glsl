// Lays a mask and shapes over a picture. `shapes` is a row of texels:
// - one with the mask's opacity, and whether the mask holds indices;
// - the palette;
// - for each tile, the place of its first shape and the number of its shapes;
// - two for each shape: its ends, and then its colour, its opacity, its radius and whether it is a rectangle.
vec4 <%self%>_entry(int index) {
    return <%shapes%>(ivec4(index, 0, 0, 0));
}

vec3 <%self%>_rgb(float bits) {
    return vec3((ivec3(bits) >> ivec3(16, 8, 0)) & 255) / 255.0;
}

// Premultiplied, so that the colours of neighbouring indices can be interpolated.
vec4 <%self%>_tint(ivec2 texel, bool has_indices) {
    float value = <%mask%>(ivec4(texel, 0, 0)).x;
    int index = has_indices ? max(int(value) - 1, 0) % <%colours%> : 0;
    return vec4(<%self%>_rgb(<%self%>_entry(1 + index).x), 1.0) * clamp(value, 0.0, 1.0);
}

// How far a point is from a line, or from the rectangle that has the same two corners.
float <%self%>_distance(vec2 point, vec4 ends, bool is_rectangle) {
    vec2 along = ends.zw - ends.xy;
    vec2 on_line = ends.xy + along * clamp(dot(point - ends.xy, along) / max(dot(along, along), 1e-9), 0.0, 1.0);
    return distance(point, is_rectangle ? min(max(point, ends.xy), ends.zw) : on_line);
}

vec4 <%self%>(ivec4 p) {
    vec4 colour = <%picture%>(p), header = <%self%>_entry(0);
    colour.rgb *= colour.a;
    vec2 point = vec2(p.xy) + 0.5;
    if (header.x > 0.0) {
        vec2 on_mask = point / vec2(<%self%>_size.xy) * vec2(<%mask%>_size.xy) - 0.5;
        ivec4 taps = bilinear_taps(on_mask, <%mask%>_size.xy);
        bool has_indices = header.y != 0.0;
        vec4 tint = header.x * bilinear_mix(on_mask,
            <%self%>_tint(taps.xy, has_indices), <%self%>_tint(taps.zy, has_indices),
            <%self%>_tint(taps.xw, has_indices), <%self%>_tint(taps.zw, has_indices));
        colour = tint + colour * (1.0 - tint.a);
    }

    ivec2 tile = p.xy / <%tile%>;
    int columns = (<%self%>_size.x + <%tile%> - 1) / <%tile%>;
    ivec2 range = ivec2(<%self%>_entry(1 + <%colours%> + tile.y * columns + tile.x).xy);
    for (int shape = range.x; shape < range.x + 2 * range.y; shape += 2) {
        vec4 style = <%self%>_entry(shape + 1);
        float outside = <%self%>_distance(point, <%self%>_entry(shape), style.w != 0.0) - style.z;
        colour = mix(colour, vec4(<%self%>_rgb(style.x), 1.0), style.y * clamp(0.5 - outside, 0.0, 1.0));
    }
    return vec4(colour.rgb / max(colour.a, 1e-30), colour.a);
}

// A point under an affine map, which is given as the columns of its matrix and its origin.
vec2 placed(vec2 point, vec4 columns, vec4 origin) {
    return mat2(columns.xy, columns.zw) * point + origin.xy;
}

bool is_in_unit_square(vec2 point) {
    return all(greaterThanEqual(vec4(point, 1.0, 1.0), vec4(0.0, 0.0, point)));
}

// The left, top, right and bottom texel around a point, where texel centres are whole numbers.
ivec4 bilinear_taps(vec2 point, ivec2 size) {
    ivec2 first = ivec2(floor(point));
    return clamp(ivec4(first, first + 1), ivec4(0), size.xyxy - 1);
}

// Interpolates between the texels at those taps: the upper two, and then the lower two.
vec4 bilinear_mix(vec2 point, vec4 a, vec4 b, vec4 c, vec4 d) {
    vec2 share = fract(point);
    return mix(mix(a, b, share.x), mix(c, d, share.x), share.y);
}

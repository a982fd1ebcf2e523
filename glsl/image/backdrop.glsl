// Reads the picture behind a cutout.
uniform sampler2D backdrop;

vec4 backdrop_texel(sampler2D plane, ivec2 texel) {
    vec4 value = texelFetch(plane, clamp(texel, ivec2(0), textureSize(plane, 0) - 1), 0);
    value = BACKDROP_IS_LINEAR ? srgb_from_linear(value) : value;
    return BACKDROP_IS_PREMULTIPLIED ? value : vec4(value.rgb * value.a, value.a);
}

// box.glsl defines this.
vec4 backdrop_box(sampler2D plane, vec2 centre, vec2 span);

// The backdrop's premultiplied colour, at a point given in fractions of the source picture.
vec4 backdrop_colour(vec2 uv) {
    vec2 size = vec2(textureSize(backdrop, 0));
    vec2 span = abs(TO_BACKDROP * PICTURE_STEP) * size;
    return backdrop_box(backdrop, (TO_BACKDROP * uv + BACKDROP_ORIGIN) * size, max(span, 1.0));
}

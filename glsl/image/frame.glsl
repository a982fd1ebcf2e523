// A processor's last step on a painted output. It restores the source's chroma or alpha, which the model was not given,
// or else writes a probe of the output's range.

#if <%KEEPS_ALPHA%>
// The weights of four texels for a point between the middle two.
vec4 catmull_rom(float t) {
    const mat4 basis = mat4(0, 2, 0, 0, -1, 0, 1, 0, 2, -5, 4, -1, -1, 3, -3, 1);
    return 0.5 * basis * vec4(1.0, t, t * t, t * t * t);
}

// Bilinear filtering would blur the outline of an enlarged picture more than a model blurs its colours.
float source_alpha() {
    vec2 size = vec2(textureSize(image0, 0)), point = source_uv() * size - 0.5;
    if (all(greaterThan(PICTURE_STEP * size, vec2(0.99)))) {
        return source_colour().a;
    }
    vec4 across = catmull_rom(fract(point.x)), down = catmull_rom(fract(point.y));
    float alpha = 0.0;
    for (int y = 0; y < 4; y++) {
        for (int x = 0; x < 4; x++) {
            alpha += across[x] * down[y] * image_texel(image0, ivec2(floor(point)) + ivec2(x, y) - 1).a;
        }
    }
    return clamp(alpha, 0.0, 1.0);
}
#endif

// Of every three rows, the first has a raw output value, the second that value mapped to 0..1, and the third the
// source's brightness. The processor reads them to detect clipping.
float probe(vec2 point) {
    int row = int(gl_FragCoord.y) % 3;
    if (row == 2) {
        vec4 source = texelFetch(image0, ivec2(source_uv() * vec2(textureSize(image0, 0))), 0);
        return max(source.r, max(source.g, source.b));
    }
#if <%DRAWS_COLOURS%>
    int channel = int(gl_FragCoord.x) % min(<%CHANNELS%>, 3), gain = channel;
#else
    int channel = CHANNEL, gain = 0;
#endif
    float number = lane(nearest(point, channel >> 2), channel & 3);
    return row == 0 ? number : number * lane(GAIN, gain) + lane(BIAS, gain);
}

vec4 finish_frame(vec4 value, vec2 point, bool in_content) {
    if (IS_PROBE) {
        // A pixel outside the content is marked with all bits set, which is a NaN.
        uint bits = in_content ? floatBitsToUint(probe(point)) : 0xffffffffu;
        return vec4((uvec4(bits) >> uvec4(0, 8, 16, 24)) & 255u) / 255.0;
    }
#if <%KEEPS_CHROMA%>
    if (in_content) {
        vec3 source = source_colour().rgb;
        value.rgb += source - dot(source, vec3(0.299, 0.587, 0.114));
    }
#endif
#if <%KEEPS_ALPHA%>
    if (!IS_OPAQUE) {
        value.a *= source_alpha();
    }
#endif
    return value;
}

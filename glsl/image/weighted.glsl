// Takes the place of box.glsl, and resizes as Pillow does. The centre and the span are in texels.
#if <%CUBIC%>
const float image_reach = 2.0;

// Catmull-Rom's spline.
float image_weight(float x) {
    x = abs(x);
    return x < 1.0 ? (1.5 * x - 2.5) * x * x + 1.0 : x < 2.0 ? ((2.5 - 0.5 * x) * x - 4.0) * x + 2.0 : 0.0;
}
#else
const float image_reach = 1.0;

float image_weight(float x) {
    return max(1.0 - abs(x), 0.0);
}
#endif

vec4 image_box(IMAGE_PLANE plane, vec2 centre, vec2 span) {
    vec2 size = vec2(textureSize(plane, 0));
    centre = clamp(centre, vec2(0.0), size);
#if <%NEAREST%>
    return image_texel(plane, ivec2(min(centre, size - 1.0)));
#else
    // A wide filter is sampled evenly, and not at every texel.
    vec2 stride = ceil(span / 8.0);
    vec2 first = max(floor(centre - image_reach * span + 0.5), 0.0);
    ivec2 taps = ivec2(ceil((min(floor(centre + image_reach * span + 0.5), size) - first) / stride));
    vec4 sum = vec4(0.0);
    float total = 0.0;
    for (int y = 0; y < taps.y; y++) {
        for (int x = 0; x < taps.x; x++) {
            vec2 texel = first + vec2(x, y) * stride, offset = (texel + 0.5 - centre) / span;
            float weight = image_weight(offset.x) * image_weight(offset.y);
            sum += weight * image_texel(plane, ivec2(texel));
            total += weight;
        }
    }
    return clamp(sum / total, 0.0, 1.0);
#endif
}

// Samples the host's picture as a model's input. Beyond `sides`, it is padded by mirroring.
<%TEXEL%> <%self%>(ivec4 p) {
    ivec2 sides = <%sides%>.xy;
    if (any(greaterThanEqual(p.xy, sides))) {
        p.xy = ivec2(index_reflect(p.x, sides.x), index_reflect(p.y, sides.y));
    }
    vec2 pixel = 1.0 / vec2(sides), here = (vec2(p.xy) + 0.5) / vec2(sides);
    vec2 uv = IMAGE_FRAMING * here + IMAGE_ORIGIN;
    vec4 inside = step(vec4(IMAGE_CONTENT.xy, 0.0, 0.0), vec4(here, uv));
    inside *= step(vec4(here, uv), vec4(IMAGE_CONTENT.zw, 1.0, 1.0));
    vec4 colour = IMAGE_FILL;
    if (inside == vec4(1.0) || IMAGE_REPEATS_EDGES) {
        colour = image_colour(uv, IMAGE_FRAMING * mat2(pixel.x, 0.0, 0.0, pixel.y), IMAGE_AREA_FROM);
    }
    colour = IMAGE_IS_BGR ? colour.bgra : colour;
    colour.rgb = IMAGE_IS_LUMA ? vec3(dot(colour.rgb, vec3(0.299, 0.587, 0.114))) : colour.rgb;
    vec4 value = colour * IMAGE_GAIN + IMAGE_BIAS;
#if <%FLOAT%>
    return value;
#else
    return <%TEXEL%>(clamp(floor(value + 0.5), <%range%>.x, <%range%>.y));
#endif
}

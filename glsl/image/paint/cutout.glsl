// The source over a backdrop, with one channel as its mask.
vec4 paint(vec2 point, bool in_content) {
    vec4 front = source_colour();
    float mask = in_content ? clamp(level(point), 0.0, 1.0) : 0.0;
#if <%IS_BLURRED%>
    ivec2 size = <%blurred%>_size.xy;
    return mix(<%blurred%>_between(source_uv() * vec2(size), 0, ivec4(0, 0, size - 1)), front, mask);
#elif <%HAS_BACKDROP%>
    vec4 both = mix(backdrop_colour(source_uv()), vec4(front.rgb, 1.0), front.a * mask);
    return vec4(both.rgb / max(both.a, 1e-30), both.a);
#else
    front.a *= mask;
    if (BACKDROP.a != 0.0) {
        return vec4(mix(BACKDROP.rgb, front.rgb, front.a), 1.0);
    }
    // Transparent pixels are cleared, so that the removed background cannot be recovered from the colour channels.
    return front.a < 0.5 / 255.0 ? vec4(0.0) : front;
#endif
}

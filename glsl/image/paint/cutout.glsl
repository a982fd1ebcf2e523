// The source over a backdrop, with one channel as its mask.
vec4 paint(vec2 point, bool is_seen) {
    vec2 place = gl_FragCoord.xy * PICTURE_STEP + PICTURE_ORIGIN;
    vec4 front = image_colour(place, mat2(PICTURE_STEP.x, 0.0, 0.0, PICTURE_STEP.y), IMAGE_AREA_FROM);
    float mask = is_seen ? clamp(level(point), 0.0, 1.0) : 0.0;
#if <%IS_BLURRED%>
    ivec2 size = <%blurred%>_size.xy;
    return mix(<%blurred%>_between(place * vec2(size), 0, ivec4(0, 0, size - 1)), front, mask);
#else
    front.a *= mask;
    return BACKDROP.a == 0.0 ? front : vec4(mix(BACKDROP.rgb, front.rgb, front.a), 1.0);
#endif
}

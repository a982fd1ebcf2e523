// Draws one to four channels directly as colours.
vec4 paint(vec2 point, bool in_content) {
    vec4 number = numbers(point, 0), value = number * GAIN + BIAS;
#if <%FINDS_RANGE%>
    float low = least(0).x, high = greatest(0).x;
    for (int channel = 1; channel < min(<%CHANNELS%>, 3); channel++) {
        low = min(low, lane(least(0), channel));
        high = max(high, lane(greatest(0), channel));
    }
    value.rgb = (number.rgb - low) / max(high - low, 1e-30);
#endif
#if <%CHANNELS%> == 1
    value = vec4(value.rrr, 1.0);
#elif <%CHANNELS%> == 2
    value = vec4(value.rg, 0.0, 1.0);
#elif <%CHANNELS%> == 3
    value.a = 1.0;
#endif
    value = IS_BGR ? value.bgra : value;
    return in_content ? value : vec4(0.0);
}

// Maps one channel through the palette, interpolating between its colours.
vec4 paint(vec2 point, bool in_content) {
    int last = PALETTE_COUNT - 1;
    float place = clamp(level(point), 0.0, 1.0) * float(last);
    int below = clamp(int(place), 0, last);
    return in_content ? mix(palette(below), palette(min(below + 1, last)), place - float(below)) : vec4(0.0);
}

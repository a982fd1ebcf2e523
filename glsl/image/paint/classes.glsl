// The colour of each pixel's class. Scores are resized before they are compared, which gives smooth borders.
int class_at(vec2 point) {
#if <%CHANNELS%> == 1
    return max(int(floor(nearest(point, 0).x + 0.5)), 0);
#else
    int best = 0;
    float highest = 0.0;
    for (int slice = 0; 4 * slice < <%CHANNELS%>; slice++) {
        vec4 scores = numbers(point, slice);
        for (int i = 0; i < 4; i++) {
            int channel = 4 * slice + i;
            if (channel == 0 || (channel < <%CHANNELS%> && scores[i] > highest)) {
                best = channel;
                highest = scores[i];
            }
        }
    }
    return best;
#endif
}

vec4 paint(vec2 point, bool in_content) {
    int found = class_at(point), last = PALETTE_COUNT - 1;
    int index = found <= last ? found : min(1 + (found - 1) % max(last, 1), last);
    return in_content ? palette(index) : vec4(0.0);
}

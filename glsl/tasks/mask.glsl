// One pixel of a mask in the source's proportions, from a model's map. `row` holds the matrix and the origin that lead
// from the mask's pixels to fractions of the map. A pixel that the model has not seen is 0.
vec4 <%self%>(ivec4 p) {
    ivec2 size = <%map%>_size.xy;
    vec2 place = placed(vec2(p.xy) + 0.5, <%row%>(ivec4(0)), <%row%>(ivec4(1, 0, 0, 0)));
    if (!is_in_unit_square(place)) {
        return vec4(0.0);
    }
    // The indices of classes cannot be interpolated.
    int channels = <%map%>_size.z;
    vec2 point = place * vec2(size) - 0.5;
    point = <%are_classes%> == 1 && channels == 1 ? floor(point + 0.5) : point;
    ivec4 taps = bilinear_taps(point, size);

    int best = 0;
    float highest = 0.0;
    for (int slice = 0; 4 * slice < channels; slice++) {
        vec4 scores = bilinear_mix(point,
            <%map%>(ivec4(taps.xy, slice, 0)), <%map%>(ivec4(taps.zy, slice, 0)),
            <%map%>(ivec4(taps.xw, slice, 0)), <%map%>(ivec4(taps.zw, slice, 0)));
        for (int index = 0; index < 4; index++) {
            int channel = 4 * slice + index;
            bool is_better = channel == 0 || (channel < channels && scores[index] > highest);
            best = is_better ? channel : best;
            highest = is_better ? scores[index] : highest;
        }
    }
    return vec4(channels == 1 ? highest : float(best));
}

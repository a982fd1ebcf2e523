// One pixel of a mask of objects: 1 more than the index of the first object that has it, or 0. An object has the pixels
// within its box where its weighted sum of the map's channels is positive.
//
// `row` begins as in mask.glsl, with the number of objects after the origin. Each object follows as its box, in fractions
// of the map, and its weights.
float <%self%>_at(int i) {
    ivec2 pixel = coordinates(i, <%self%>_size).xy, size = <%map%>_size.xy;
    vec4 origin = <%row%>(ivec4(1, 0, 0, 0));
    vec2 place = placed(vec2(pixel) + 0.5, <%row%>(ivec4(0)), origin), point = place * vec2(size) - 0.5;
    ivec4 taps = bilinear_taps(point, size);
    int slices = texels(<%map%>_size).z;
    for (int object = 0; object < int(origin.z); object++) {
        int first = 2 + object * (1 + slices);
        vec4 box = <%row%>(ivec4(first, 0, 0, 0));
        if (any(lessThan(vec4(place, box.zw), vec4(box.xy, place)))) {
            continue;
        }
        float sum = 0.0;
        for (int slice = 0; slice < slices; slice++) {
            vec4 prototypes = bilinear_mix(point,
                <%map%>(ivec4(taps.xy, slice, 0)), <%map%>(ivec4(taps.zy, slice, 0)),
                <%map%>(ivec4(taps.xw, slice, 0)), <%map%>(ivec4(taps.zw, slice, 0)));
            prototypes = choose(used_lanes(slice, <%map%>_size), prototypes, vec4(0.0));
            sum += dot(prototypes, <%row%>(ivec4(first + 1 + slice, 0, 0, 0)));
        }
        if (sum > 0.0) {
            return float(object + 1);
        }
    }
    return 0.0;
}

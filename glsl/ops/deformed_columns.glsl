// The im2col step of a deformable convolution: samples each tap at each pixel, by linear interpolation with zeros
// outside. The input's channels are split into parts, which are stored as batch items. The result's slices are ordered
// [part][tap][slice of the part]. Vectors are (x, y, depth), and depth is part of a position's y.
vec4 <%self%>(ivec4 p) {
    ivec3 extent = <%input_extent%>.xyz, kernel = <%kernel%>.xyz;
    int taps = kernel.x * kernel.y * kernel.z;
    int part = p.z;
    int slice = next_digit(part, texels(<%x%>_size).z);
    int tap = next_digit(part, taps);
    int shift = part / <%parts_of_offset_group%> * taps + tap;

    // The channels of one offset have the outermost axis first.
    vec3 offset = vec3(0.0);
    for (int axis = 0; axis < <%AXES%>; axis++) {
        int channel = shift * <%AXES%> + axis;
        offset = vec3(lane(<%offsets%>(ivec4(p.xy, channel >> 2, p.w)), channel & 3), offset.xy);
    }
    offset = clamp(offset, -1e9, 1e9);
    vec3 fraction = offset - floor(offset);
    ivec3 pixel = ivec3(p.x, p.y % <%output_rows%>, p.y / <%output_rows%>);
    ivec3 first = pixel * <%stride%>.xyz - <%before%>.xyz + ivec3(floor(offset));
    first += coordinates(tap, ivec4(kernel, 1)).xyz * <%dilation%>.xyz;

    vec4 sum = vec4(0.0);
    for (int corner = 0; corner < 1 << <%AXES%>; corner++) {
        ivec3 side = ivec3(corner, corner >> 1, corner >> 2) & 1;
        ivec3 source = clamp(first + side, ivec3(0), extent - 1);
        vec4 value = <%x%>(ivec4(source.x, source.z * extent.y + source.y, slice, p.w * <%parts%> + part));
        vec3 weights = mix(1.0 - fraction, fraction, bvec3(side));
        sum += source == first + side ? weights.x * weights.y * weights.z * value : vec4(0.0);
    }
#if <%MASKED%>
    sum *= lane(<%mask%>(ivec4(p.xy, shift >> 2, p.w)), shift & 3);
#endif
    return choose(used_lanes(slice, <%x%>_size), sum, vec4(0.0));
}

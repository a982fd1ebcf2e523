// Any convolution, plain or transposed: groups, three spatial axes, weights that are computed. The weights are
// [outputs, inputs of a group, ...kernel]. Vectors are (x, y, depth), and depth is part of a position's y.

float <%self%>_channel(ivec4 p, int channel) {
    ivec3 kernel = <%kernel%>.xyz, extent = <%input_extent%>.xyz, stride = <%stride%>.xyz;
    ivec3 at = ivec3(p.x, p.y % <%output_rows%>, p.y / <%output_rows%>);
    int inputs = <%weights%>_size.z;
    int first = channel / <%group_outputs%> * inputs;
    float sum = 0.0;
    for (int i = 0; i < kernel.x * kernel.y * kernel.z; i++) {
        ivec3 tap = coordinates(i, ivec4(kernel, 1)).xyz;
#if <%TRANSPOSED%>
        ivec3 spread = at + <%before%>.xyz - tap * <%dilation%>.xyz;
        ivec3 source = max(spread, 0) / stride;
        bool hits = source * stride == spread;
#else
        ivec3 source = at * stride + tap * <%dilation%>.xyz - <%before%>.xyz;
        bool hits = all(greaterThanEqual(source, ivec3(0)));
#endif
        if (hits && all(lessThan(source, extent))) {
            ivec2 from = ivec2(source.x, source.z * extent.y + source.y);
            ivec2 weight = ivec2(tap.x, tap.z * kernel.y + tap.y);
#if <%WHOLE_SLICES%>
            for (int s = 0; 4 * s < inputs; s++) {
                vec4 products = <%x%>(ivec4(from, (first >> 2) + s, p.w)) * <%weights%>(ivec4(weight, s, channel));
                sum += dot(choose(used_lanes(s, <%weights%>_size), products, vec4(0.0)), vec4(1.0));
            }
#else
            for (int c = 0; c < inputs; c++) {
                float value = lane(<%x%>(ivec4(from, (first + c) >> 2, p.w)), (first + c) & 3);
                sum += value * lane(<%weights%>(ivec4(weight, c >> 2, channel)), c & 3);
            }
#endif
        }
    }
    return sum;
}

vec4 <%self%>(ivec4 p) {
    vec4 result = vec4(0.0);
    for (int i = 0; i < min(4, <%self%>_size.z - 4 * p.z); i++) {
        result = choose(equal(ivec4(0, 1, 2, 3), ivec4(i)), vec4(<%self%>_channel(p, 4 * p.z + i)), result);
    }
    return result;
}

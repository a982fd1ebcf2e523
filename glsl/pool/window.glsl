// Max, average and Lp pooling over up to three axes. Vectors are (x, y, depth), and depth is part of a position's y.
// With INDICES, the result is where each maximum lies in the input.
<%TEXEL%> <%self%>(ivec4 p) {
    const ivec3 kernel = ivec3(<%KERNEL_X%>, <%KERNEL_Y%>, <%KERNEL_Z%>);
    ivec3 extent = <%input_extent%>.xyz;
#if <%VOLUME%>
    ivec3 at = ivec3(p.x, p.y % <%output_rows%>, p.y / <%output_rows%>);
#else
    ivec3 at = ivec3(p.xy, 0);
#endif
    ivec3 corner = at * <%stride%>.xyz - <%before%>.xyz;
#if <%MAX%> && <%FLOAT%>
    vec4 total = vec4(intBitsToFloat(<%lowest%>));
#elif <%MAX%>
    <%INPUT%> total = <%INPUT%>(<%lowest%>);
#else
    vec4 total = vec4(0.0);
#endif
    int count = 0;
    ivec4 found = ivec4(-1);
    for (int z = 0; z < kernel.z; z++) {
        for (int y = 0; y < kernel.y; y++) {
            for (int x = 0; x < kernel.x; x++) {
                ivec3 wanted = corner + ivec3(x, y, z) * <%dilation%>.xyz;
                ivec3 tap = clamp(wanted, ivec3(0), extent - 1);
                <%INPUT%> value = <%x%>(ivec4(tap.x, tap.z * extent.y + tap.y, p.zw));
                bool inside = tap == wanted;
#if <%INDICES%>
                ivec3 steps = tap * <%index_stride%>.xyz;
                bvec4 better = bvec4(ivec4(greaterThan(value, total)) | ivec4(lessThan(found, ivec4(0))));
                found = inside ? choose(better, ivec4(steps.x + steps.y + steps.z), found) : found;
#endif
#if <%MAX%>
                total = choose(bvec4(inside), max(total, value), total);
#elif <%AVERAGE%>
                total += choose(bvec4(inside), value, vec4(0.0));
                count += int(<%COUNT_PADDING%> == 1 ? all(lessThan(wanted, extent + <%after%>.xyz)) : inside);
#else
                total += inside ? lp_power(value, vec4(<%order%>)) : vec4(0.0);
#endif
            }
        }
    }
#if <%INDICES%>
    return found + (p.w * <%x%>_size.z + 4 * p.z + ivec4(0, 1, 2, 3)) * <%x%>_size.x * <%x%>_size.y;
#elif <%MAX%>
    return total;
#elif <%AVERAGE%>
    return total / float(max(count, 1));
#else
    return lp_root(total, vec4(<%order%>));
#endif
}

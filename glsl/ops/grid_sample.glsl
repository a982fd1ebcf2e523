// Samples the input where a grid says, with 1, 2 or 4 taps along each of up to three axes. Vectors are (x, y, depth),
// and depth is part of a position's y. The grid has its coordinates in the channels.

// The index that a tap reads, or -1 for zero.
int <%self%>_index(int tap, int extent) {
#if <%ZEROS%>
    return tap < extent ? max(tap, -1) : -1;
#elif !<%REFLECT%>
    return index_edge(tap, extent);
#elif <%ALIGN_CORNERS%>
    return index_reflect(tap, extent);
#else
    tap = index_wrap(tap, 2 * extent);
    return min(tap, 2 * extent - 1 - tap);
#endif
}

// The weight of a tap at some distance. The cubic is Keys's, with a = -0.75.
float <%self%>_weight(float d) {
    float cubic = d <= 1.0 ? (1.25 * d - 2.25) * d * d + 1.0 : -0.75 * (((d - 5.0) * d + 8.0) * d - 4.0);
    return <%TAPS%> == 1 ? 1.0 : <%TAPS%> == 2 ? 1.0 - d : cubic;
}

<%TEXEL%> <%self%>(ivec4 p) {
    const bvec3 used = bvec3(true, <%AXES%> > 1, <%AXES%> > 2);
    const ivec3 taps = 1 + (<%TAPS%> - 1) * ivec3(used);
    ivec3 extent = <%extent%>.xyz;
    vec3 at = <%grid%>(ivec4(p.xy, 0, p.w)).xyz + 1.0;
    at = <%ALIGN_CORNERS%> == 1 ? at * 0.5 * vec3(extent - 1) : (at * vec3(extent) - 1.0) * 0.5;
    at = clamp(mix(vec3(0.0), at, used), -1e9, 1e9);
    ivec3 first = ivec3(<%TAPS%> == 1 ? roundEven(at) : floor(at)) - (taps - 1) / 2;
    vec4 sum = vec4(0.0);
    for (int i = 0; i < taps.x * taps.y * taps.z; i++) {
        ivec3 tap = first + coordinates(i, ivec4(taps, 1)).xyz;
        ivec3 index = ivec3(<%self%>_index(tap.x, extent.x), <%self%>_index(tap.y, extent.y), <%self%>_index(tap.z, extent.z));
        ivec3 source = max(index, 0);
        <%TEXEL%> value = <%x%>(ivec4(source.x, source.z * extent.y + source.y, p.zw));
        value = source == index ? value : <%TEXEL%>(0);
#if <%TAPS%> == 1
        return value;
#endif
        vec3 distances = abs(vec3(tap) - at);
        sum += <%self%>_weight(distances.x) * <%self%>_weight(distances.y) * <%self%>_weight(distances.z) * vec4(value);
    }
    return <%TEXEL%>(sum);
}

// Resizes one axis from tables that the CPU has made, so that no tie depends on the GPU's division. For each index
// of the result they hold its first tap, and a weight for each tap. Nearest has one tap and no weights.
<%TEXEL%> <%self%>(ivec4 p) {
    int extent = <%axis%>.x, resized = <%axis%>.y;
#if <%SHARED%>
    // The axis shares a component of the position with others.
    int inner = <%axis%>.z;
    ivec4 digits = coordinates(p.<%COMPONENT%>, ivec4(inner, resized, 1, 1));
    int index = digits.y, base = digits.w * extent * inner + digits.x;
#else
    int inner = 1, index = p.<%COMPONENT%>, base = 0;
#endif
    int first = <%first%>(ivec4(index, 0, 0, 0)).x;
#if <%CROP%>
    if (first == <%OUTSIDE%>) {
        return <%TEXEL%>(<%extrapolation%>);
    }
#endif
#if <%NEAREST%>
    p.<%COMPONENT%> = base + first * inner;
    return <%x%>(p);
#else
    vec4 sum = vec4(0.0);
    for (int tap = 0; tap < <%weights%>_size.y; tap++) {
        float weight = <%weights%>(ivec4(index, tap, 0, 0)).x;
        p.<%COMPONENT%> = base + index_edge(first + tap, extent) * inner;
        sum += weight == 0.0 ? vec4(0.0) : weight * vec4(<%x%>(p));
    }
    return sum;
#endif
}

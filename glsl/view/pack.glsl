// An output as it is read back: its elements in row-major order, four a texel.
<%TEXEL%> <%self%>(ivec4 p) {
    ivec4 i = min(4 * p.x + ivec4(0, 1, 2, 3), <%count%> - 1);
    return <%TEXEL%>(<%x%>_at(i.x), <%x%>_at(i.y), <%x%>_at(i.z), <%x%>_at(i.w));
}

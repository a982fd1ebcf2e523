// Unused lanes repeat the last channel, so that every index is in range.
<%TEXEL%> <%self%>(ivec4 p) {
    ivec4 size = <%self%>_size;
    ivec4 channel = min(4 * p.z + ivec4(0, 1, 2, 3), size.z - 1);
    ivec4 i = ((p.w * size.z + channel) * size.y + p.y) * size.x + p.x;
    return <%TEXEL%>(<%self%>_at(i.x), <%self%>_at(i.y), <%self%>_at(i.z), <%self%>_at(i.w));
}

<%SCALAR%> <%self%>_at(int i) {
    ivec4 c = coordinates(i, <%self%>_size);
    return lane(<%self%>(ivec4(c.xy, c.z >> 2, c.w)), c.z & 3);
}

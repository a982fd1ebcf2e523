// An input as it was uploaded: its elements in row-major order, four a texel.
<%SCALAR%> <%self%>_at(int i) {
    return lane(<%row%>(ivec4(i >> 2, 0, 0, 0)), i & 3);
}

<%TEXEL%> <%self%>(ivec4 p) {
    return choose(used_lanes(p.z, <%self%>_size), <%x%>(p), <%TEXEL%>(0));
}

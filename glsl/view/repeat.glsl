// Nearest-neighbour upsampling by whole factors.
<%TEXEL%> <%self%>(ivec4 p) {
    return <%x%>(ivec4(uvec2(p.xy) / uvec2(<%COLUMNS%>, <%ROWS%>), p.zw));
}

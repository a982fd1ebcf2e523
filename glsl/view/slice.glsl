// A slice that takes whole texels.
<%TEXEL%> <%self%>(ivec4 p) {
    return <%x%>(<%start%> + p * <%step%>).<%LANES%>;
}

<%TEXEL%> <%self%>(ivec4 p) {
    return <%x%>(p * <%KEPT%>).<%LANES%>;
}

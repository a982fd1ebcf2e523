// Reads a tensor that has a texture.
uniform <%SAMPLER_TYPE%> <%SAMPLER%>;

<%TEXEL%> <%self%>(ivec4 p) {
    return <%DECODE%>(texelFetch(<%SAMPLER%>, <%LAYOUT%>_texel(p, <%self%>_size, <%layout%>), 0));
}

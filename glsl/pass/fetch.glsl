// Reads a tensor that has a texture.
uniform <%SAMPLER_TYPE%> <%SAMPLER%>;

<%TEXEL%> <%self%>(ivec4 p) {
    ivec3 texel = <%LAYOUT%>_texel(p, <%layout%>);
#if <%SOFTWARE%>
    // On a CPU, the range checks of texelFetch cost more than this.
    vec2 centre = (vec2(texel.xy) + 0.5) * (1.0 / vec2(textureSize(<%SAMPLER%>, 0).xy));
    return <%DECODE%>(textureLod(<%SAMPLER%>, vec3(centre, texel.z), 0.0));
#else
    return <%DECODE%>(texelFetch(<%SAMPLER%>, texel, 0));
#endif
}

// The accessors of a tensor that is stored in a texture.
uniform <%SAMPLER_TYPE%> <%SAMPLER%>;
#define <%self%>_geometry <%layout%>
#define <%self%>_last_column (textureSize(<%SAMPLER%>, 0).x - 1)

<%TEXEL%> <%self%>_texel(ivec3 texel) {
#if <%SAMPLES_TEXELS%>
    vec2 centre = (vec2(texel.xy) + 0.5) * (1.0 / vec2(textureSize(<%SAMPLER%>, 0).xy));
    return <%DECODE%>(textureLod(<%SAMPLER%>, vec3(centre, texel.z), 0.0));
#else
    return <%DECODE%>(texelFetch(<%SAMPLER%>, texel, 0));
#endif
}

<%TEXEL%> <%self%>(ivec4 p) {
    return <%self%>_texel(<%LAYOUT%>_texel(p, <%self%>_geometry));
}

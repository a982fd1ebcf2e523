// Pads the channels with a constant. The result's slice begins SHIFT lanes into the input's slice `p.z + offset`.
<%TEXEL%> <%self%>(ivec4 p) {
    int slice = p.z + <%offset%>, slices = texels(<%x%>_size).z;
    <%TEXEL%> texel = <%x%>(ivec4(p.xy, index_edge(slice, slices), p.w));
#if <%SHIFT%> > 0
    <%TEXEL%> next = <%x%>(ivec4(p.xy, index_edge(slice + 1, slices), p.w));
    texel = <%SHIFT%> == 1 ? <%TEXEL%>(texel.yzw, next.x)
        : <%SHIFT%> == 2 ? <%TEXEL%>(texel.zw, next.xy) : <%TEXEL%>(texel.w, next.xyz);
#endif
    ivec4 channel = 4 * slice + <%SHIFT%> + ivec4(0, 1, 2, 3);
    return choose(equal(channel, clamp(channel, 0, <%x%>_size.z - 1)), texel, <%fill%>(p));
}

// Joins two tensors along one component of a position. Along the channels, the second may begin within a texel.
<%TEXEL%> <%self%>(ivec4 p) {
    int seam = <%a%>_size[<%COMPONENT%>];
#if <%COMPONENT%> != 2
    if (p[<%COMPONENT%>] < seam) {
        return <%a%>(p);
    }
    p[<%COMPONENT%>] -= seam;
    return <%b%>(p);
#else
    // Which of b's channels each lane holds. Where that is negative, the lane is a's.
    ivec4 channel = 4 * p.z + ivec4(0, 1, 2, 3) - seam;
    <%TEXEL%> result = <%TEXEL%>(0);
    if (channel.x < 0) {
        result = <%a%>(p);
    }
    // None, one or two of b's slices.
    int last = min(channel.w, <%b%>_size.z - 1) >> 2;
    for (int slice = max(channel.x, 0) >> 2; slice <= last; slice++) {
        <%TEXEL%> texel = <%b%>(ivec4(p.xy, slice, p.w));
        texel = (seam & 1) != 0 ? texel.wxyz : texel;
        texel = (seam & 2) != 0 ? texel.zwxy : texel;
        result = choose(equal(channel >> 2, ivec4(slice)), texel, result);
    }
    return result;
#endif
}

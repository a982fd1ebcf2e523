// Pads the height and width. It has no branch, so that a convolution's taps can share their index arithmetic.
<%TEXEL%> <%self%>(ivec4 p) {
    ivec2 wanted = p.xy - <%before%>.xy;
    ivec2 source = ivec2(<%INDEX%>(wanted.x, <%x%>_size.x), <%INDEX%>(wanted.y, <%x%>_size.y));
    <%TEXEL%> texel = <%x%>(ivec4(source, p.zw));
#if <%FILL%>
    return choose(bvec4(source == wanted), texel, <%TEXEL%>(<%FROM_BITS%>(<%bits%>)));
#else
    return texel;
#endif
}

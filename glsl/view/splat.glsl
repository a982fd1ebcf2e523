// A constant that is the same number at every position.
<%TEXEL%> <%self%>(ivec4 p) {
#if <%FLOAT%>
    return vec4(intBitsToFloat(<%bits%>));
#else
    return <%TEXEL%>(<%bits%>);
#endif
}

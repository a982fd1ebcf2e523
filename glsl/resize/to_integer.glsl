// An interpolated value as an integer that the result's type holds.
<%TEXEL%> <%self%>(ivec4 p) {
#if <%TRUNCATES%>
    // The factor just above 1 stops a whole number from being truncated to the one below when its weights add up to
    // just under 1.
    vec4 whole = trunc(<%x%>(p) * 1.0000003);
#else
    vec4 whole = roundEven(<%x%>(p));
#endif
    return <%CONVERT%>(clamp(whole, <%range%>.x, <%range%>.y));
}

// An interpolated value as an integer that the result's type holds.
<%TEXEL%> <%self%>(ivec4 p) {
#if <%TRUNCATES%>
    // The nudge keeps a whole number whose weights add up to just under 1 from falling to the one below.
    vec4 whole = trunc(<%x%>(p) * 1.0000003);
#else
    vec4 whole = roundEven(<%x%>(p));
#endif
    return <%CONVERT%>(clamp(whole, <%range%>.x, <%range%>.y));
}

// The nearest integer that the result's type holds.
<%TEXEL%> <%self%>(ivec4 p) {
    return <%CONVERT%>(clamp(roundEven(<%x%>(p)), <%range%>.x, <%range%>.y));
}

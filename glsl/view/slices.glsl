// The input from slice `first` on.
<%TEXEL%> <%self%>(ivec4 p) {
    return <%x%>(p + ivec4(0, 0, <%first%>, 0));
}

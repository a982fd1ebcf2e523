// Holds the value that a kernel has just computed, for the elementwise functions that are fused after it.
<%TEXEL%> <%variable%>;

<%TEXEL%> <%self%>(ivec4 p) {
    return <%variable%>;
}

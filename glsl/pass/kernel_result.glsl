// Holds the value that the kernel has just computed, for the elementwise functions that are fused after it.
<%TEXEL%> kernel_result;

<%TEXEL%> <%self%>(ivec4 p) {
    return kernel_result;
}

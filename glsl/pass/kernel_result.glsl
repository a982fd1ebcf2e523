// The value that the pass's kernel has just computed, as the maps after it read it.
<%TEXEL%> kernel_result;

<%TEXEL%> <%self%>(ivec4 p) {
    return kernel_result;
}

// Reads the operands of a product of two computed matrices. A step is one slice of the inner axis. With HAS_TAIL the
// last slice is not full, and its unused lanes are zeroed in both operands.
<%TEXEL%> left_at(ivec4 p, int step) {
    <%TEXEL%> texel = <%left%>(ivec4(p.x, 0, step, p.w));
    return <%HAS_TAIL%> == 1 ? choose(used_lanes(step, <%left%>_size), texel, <%TEXEL%>(0)) : texel;
}

// Texel `i` of the four that `multiply_add` takes for a slice of the result.
<%TEXEL%> right_at(int item, int step, int slice, int i) {
#if <%TRANSPOSED%>
    <%TEXEL%> texel = <%right%>(ivec4(min(4 * slice + i, <%right%>_size.x - 1), 0, step, item));
    return <%HAS_TAIL%> == 1 ? choose(used_lanes(step, <%right%>_size), texel, <%TEXEL%>(0)) : texel;
#else
    int row = 4 * step + i, last = <%right%>_size.x - 1;
    <%TEXEL%> texel = <%right%>(ivec4(<%HAS_TAIL%> == 1 ? min(row, last) : row, 0, min(slice, output_texels.z - 1), item));
    return <%HAS_TAIL%> == 1 && row > last ? <%TEXEL%>(0) : texel;
#endif
}

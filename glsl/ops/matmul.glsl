// A batch of matrix products. Rows are channels and columns are the width, so a step multiplies a 4x4 block of `a`
// by four rows of `b`. A long inner axis is cut into parts, and p.y is the part to sum.
<%TEXEL%> <%self%>(ivec4 p) {
    int batch_a = min(p.w, <%a%>_size.w - 1), batch_b = min(p.w, <%b%>_size.w - 1);
    int k = p.y * <%PART%>, end = min(k + <%PART%>, <%a%>_size.x);
    <%TEXEL%> sum = <%TEXEL%>(0);
    for (; k + 4 <= end; k += 4) {
        <%TEXEL%> column = <%b%>(ivec4(p.x, 0, k >> 2, batch_b));
        sum += <%a%>(ivec4(k, 0, p.z, batch_a)) * column.x + <%a%>(ivec4(k + 1, 0, p.z, batch_a)) * column.y
            + <%a%>(ivec4(k + 2, 0, p.z, batch_a)) * column.z + <%a%>(ivec4(k + 3, 0, p.z, batch_a)) * column.w;
    }
    for (; k < end; k++) {
        sum += <%a%>(ivec4(k, 0, p.z, batch_a)) * lane(<%b%>(ivec4(p.x, 0, k >> 2, batch_b)), k & 3);
    }
    return sum;
}

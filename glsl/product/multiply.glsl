// Multiplies a 4x4 block of the right matrix by four elements of the left. Each of a, b, c and d is a row of that
// block, or with TRANSPOSED a column.
void multiply_add(inout <%TEXEL%> sum, <%TEXEL%> a, <%TEXEL%> b, <%TEXEL%> c, <%TEXEL%> d, <%TEXEL%> left) {
#if <%TRANSPOSED%>
    sum += <%TEXEL%>(a.x, b.x, c.x, d.x) * left.x;
    sum += <%TEXEL%>(a.y, b.y, c.y, d.y) * left.y;
    sum += <%TEXEL%>(a.z, b.z, c.z, d.z) * left.z;
    sum += <%TEXEL%>(a.w, b.w, c.w, d.w) * left.w;
#else
    sum += a * left.x;
    sum += b * left.y;
    sum += c * left.z;
    sum += d * left.w;
#endif
}

// Weights in one long row of a texture, a column of a matrix in each texel. The row is folded at a power of two, so a
// matrix's four texels stay side by side.
mat4 nth_matrix(int i) {
    ivec3 at = row_texel(ivec4(4 * i, 0, 0, 0), <%weights%>_geometry), next = ivec3(1, 0, 0);
    return mat4(
        <%weights%>_texel(at), <%weights%>_texel(at + next),
        <%weights%>_texel(at + 2 * next), <%weights%>_texel(at + 3 * next));
}

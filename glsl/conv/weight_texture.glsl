// Weights in a texture, a column in each texel.
mat4 texture_matrix(int i) {
    return mat4(
        <%weights%>(ivec4(4 * i, 0, 0, 0)), <%weights%>(ivec4(4 * i + 1, 0, 0, 0)),
        <%weights%>(ivec4(4 * i + 2, 0, 0, 0)), <%weights%>(ivec4(4 * i + 3, 0, 0, 0)));
}

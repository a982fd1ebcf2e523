// An output as it is kept for drawing.
vec4 <%self%>(ivec4 p) {
    return vec4(<%x%>(p));
}

// The input as floats, for a node that must have a texture of its own.
vec4 <%self%>(ivec4 p) {
    return vec4(<%x%>(p));
}

// Holds the sum that the first of two 1x1 layers has just computed, for the elementwise functions between the two.
vec4 first_total;

vec4 <%self%>(ivec4 p) {
    return first_total;
}

// All of the host's picture, shrunk, in its own colours.
vec4 <%self%>(ivec4 p) {
    vec2 pixel = 1.0 / vec2(<%self%>_size.xy);
    return image_colour((vec2(p.xy) + 0.5) * pixel, mat2(pixel.x, 0.0, 0.0, pixel.y), 1.0);
}

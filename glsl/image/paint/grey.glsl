// Draws one channel as grey.
vec4 paint(vec2 point, bool in_content) {
    return in_content ? vec4(vec3(level(point)), 1.0) : vec4(0.0);
}

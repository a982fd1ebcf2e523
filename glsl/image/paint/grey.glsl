// One channel.
vec4 paint(vec2 point, bool is_seen) {
    return is_seen ? vec4(vec3(level(point)), 1.0) : vec4(0.0);
}

// A lake at sunset, or a picture; and to the right of the split, the styled frame.
precision highp float;

uniform sampler2D picture;
uniform sampler2D styled;
uniform vec2 size;
uniform float aspect;
// The picture's width over its height, or 0 for the animated scene.
uniform float picture_aspect;
uniform float time;
uniform float split;

out vec4 colour;

const float SHORE = -0.14;

float below(float y, float edge) {
    return 1.0 - smoothstep(-0.002, 0.002, y - edge);
}

float ridge(float x) {
    return 0.5 * abs(sin(x * 2.1)) + 0.25 * sin(x * 5.3 + 1.0) + 0.1 * abs(sin(x * 13.7)) + 0.03 * sin(x * 41.0);
}

vec3 balloon(vec3 behind, vec2 p, vec3 cloth) {
    float width = p.y > 0.0 ? 1.0 : 1.0 + 0.35 * p.y;
    float across = p.x / max(width, 0.01);
    float inside = 1.0 - smoothstep(0.95, 1.0, length(vec2(across, p.y > 0.0 ? p.y : p.y / 1.3)));
    vec3 stripes = mix(cloth, vec3(1.0, 0.95, 0.8), step(0.0, sin(across * 8.0))) * (0.85 + 0.2 * across);
    float basket = step(abs(p.x), 0.16) * step(abs(p.y + 1.55), 0.12);
    return mix(mix(behind, vec3(0.25, 0.14, 0.08), basket), stripes, inside);
}

vec3 landscape(vec2 p) {
    vec3 c = mix(vec3(1.0, 0.66, 0.36), vec3(0.16, 0.36, 0.72), smoothstep(SHORE, 0.5, p.y));
    float from_sun = distance(p, vec2(0.38, 0.2 + 0.03 * sin(time * 0.3)));
    c = mix(c + vec3(0.5, 0.35, 0.1) / (1.0 + 90.0 * from_sun * from_sun), vec3(1.0, 0.97, 0.8), below(from_sun, 0.07));
    vec2 q = vec2(p.x * 4.0 + time * 0.2, p.y * 19.0);
    float cloud = sin(q.x + sin(q.y)) * sin(q.y + sin(q.x * 1.7)) + 0.2 * sin(q.x * 6.0 + q.y * 2.0);
    c = mix(c, vec3(1.0, 0.9, 0.86), 0.7 * smoothstep(0.5, 1.0, cloud) * smoothstep(0.1, 0.3, p.y));
    for (float layer = 0.0; layer < 3.0; layer++) {
        float x = p.x * (1.0 + 0.4 * layer) + time * 0.02 * (1.0 + layer * layer) + 7.0 * layer;
        float top = SHORE + (0.3 - 0.1 * layer) * (0.35 + ridge(x));
        vec3 rock = mix(vec3(0.5, 0.4, 0.6), vec3(0.06, 0.22, 0.16), layer / 2.0);
        c = mix(c, rock * (1.1 + p.y - top + 0.06 * sin(x * 30.0 + p.y * 50.0)), below(p.y, top));
    }
    c = balloon(c, (p - vec2(0.45 * sin(time * 0.15 - 1.0), 0.27 + 0.03 * sin(time * 0.7))) / 0.1, vec3(0.85, 0.15, 0.15));
    return balloon(c, (p - vec2(0.6 * cos(time * 0.1), 0.34 + 0.02 * cos(time))) / 0.06, vec3(0.1, 0.5, 0.55));
}

vec3 scene(vec2 p) {
    float depth = max(SHORE - p.y, 0.0);
    float ripple = sin(9.0 / (depth + 0.12) + time * 2.0 + sin(p.x * 9.0));
    vec3 c = landscape(vec2(p.x + 0.05 * depth * ripple, p.y + 2.4 * depth));
    return depth > 0.0 ? c * vec3(0.62, 0.74, 0.86) * (1.0 + 0.06 * ripple) : c;
}

void main() {
    vec2 place = gl_FragCoord.xy / size;
    vec2 centred = (place - 0.5) * vec2(aspect, 1.0);
    vec3 c;
    if (place.x > split) {
        // A chequerboard shows through what is transparent.
        vec2 square = floor(gl_FragCoord.xy / 12.0);
        vec4 result = textureLod(styled, place, 0.0);
        c = mix(vec3(0.6 + 0.2 * mod(square.x + square.y, 2.0)), result.rgb, result.a);
    } else if (picture_aspect > 0.0) {
        // The picture fills the window, and its first row is its top.
        vec2 scale = vec2(1.0 / picture_aspect, -1.0) * min(1.0, picture_aspect / aspect);
        vec2 pixel = scale * vec2(aspect, 1.0) / size;
        c = textureGrad(picture, 0.5 + centred * scale, vec2(pixel.x, 0.0), vec2(0.0, pixel.y)).rgb;
    } else {
        c = scene(centred);
    }
    vec2 from_handle = gl_FragCoord.xy - size * vec2(split, 0.5);
    float handle = max(step(abs(from_handle.x), 1.0), 1.0 - smoothstep(9.0, 10.0, length(from_handle)));
    colour = vec4(mix(c, vec3(1.0), handle), 1.0);
}

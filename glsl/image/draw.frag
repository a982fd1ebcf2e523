// Draws an output into the host's viewport. src/gl/image.rs sets `image_params` for each frame.
uniform vec4 image_params[4];
#define STEP image_params[0].xy
#define ORIGIN image_params[0].zw
#define GAIN image_params[1]
#define BIAS image_params[2]
#define IS_LINEAR (image_params[3].x != 0.0)
#define IS_BGR (image_params[3].y != 0.0)
#define IS_RESIZED (image_params[3].z != 0.0)

layout(location = 0) out vec4 colour;

vec4 value_at(ivec2 texel) {
    return <%x%>(ivec4(clamp(texel, ivec2(0), <%x%>_size.xy - 1), 0, 0));
}

void main() {
    vec2 point = gl_FragCoord.xy * STEP + ORIGIN;
    vec4 value;
    if (IS_RESIZED) {
        ivec2 first = ivec2(floor(point - 0.5));
        vec2 weight = fract(point - 0.5);
        vec4 upper = mix(value_at(first), value_at(first + ivec2(1, 0)), weight.x);
        vec4 lower = mix(value_at(first + ivec2(0, 1)), value_at(first + ivec2(1, 1)), weight.x);
        value = mix(upper, lower, weight.y);
    } else {
        value = <%x%>(ivec4(point, 0, 0));
    }
    value = value * GAIN + BIAS;
#if <%CHANNELS%> == 1
    value = vec4(value.rrr, 1.0);
#elif <%CHANNELS%> == 2
    value = vec4(value.rg, 0.0, 1.0);
#elif <%CHANNELS%> == 3
    value.a = 1.0;
#endif
    value = IS_BGR ? value.bgra : value;
    if (IS_LINEAR) {
        value = linear_from_srgb(value);
    }
    colour = value;
}

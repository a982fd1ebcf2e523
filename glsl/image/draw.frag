// Draws an output into the host's viewport, with one of the `paint` functions in paint/. The runtime sets `draw_params`
// for each frame.
uniform vec4 draw_params[20];
#define TO_OUTPUT mat2(draw_params[0].xy, draw_params[0].zw)
#define OUTPUT_ORIGIN draw_params[1].xy
#define CHANNEL int(draw_params[1].z)
#define PALETTE_COUNT int(draw_params[1].w)
#define GAIN draw_params[2]
#define BIAS draw_params[3]
#define IS_LINEAR (draw_params[4].x != 0.0)
#define IS_BGR (draw_params[4].y != 0.0)
#define IS_RESIZED (draw_params[4].z != 0.0)
#define IS_PREMULTIPLIED (draw_params[4].w != 0.0)
// The part of the output that shows the source picture, in the output's texels: as exact bounds, and as the first and
// the last whole texel.
#define CONTENT_BOUNDS draw_params[5]
#define CONTENT_TEXELS ivec4(draw_params[6])
// From a fragment to fractions of the source.
#define PICTURE_STEP draw_params[7].xy
#define PICTURE_ORIGIN draw_params[7].zw
#define BACKDROP draw_params[8]
// Entries 9 to 16 hold the palette. The next two flags are for frame.glsl.
#define IS_OPAQUE (draw_params[17].x != 0.0)
#define IS_PROBE (draw_params[17].y != 0.0)
// From fractions of the source to those of a backdrop picture.
#define TO_BACKDROP mat2(draw_params[18].xy, draw_params[18].zw)
#define BACKDROP_ORIGIN draw_params[19].xy
#define BACKDROP_IS_LINEAR (draw_params[19].z != 0.0)
#define BACKDROP_IS_PREMULTIPLIED (draw_params[19].w != 0.0)

// Not every device can render to floats, so a frame of more than 8 bits is written to an integer target as float bits.
#if <%AS_BITS%>
layout(location = 0) out uvec4 colour;
#else
layout(location = 0) out vec4 colour;
#endif

vec4 nearest(vec2 point, int slice) {
    return <%x%>(ivec4(clamp(ivec2(point), CONTENT_TEXELS.xy, CONTENT_TEXELS.zw), slice, 0));
}

vec4 numbers(vec2 point, int slice) {
    if (IS_RESIZED) {
        return <%x%>_between(point, slice, CONTENT_TEXELS);
    }
    return nearest(point, slice);
}

#if <%FINDS_RANGE%>
vec4 least(int slice) { return <%least%>(ivec4(0, 0, slice, 0)); }
vec4 greatest(int slice) { return <%greatest%>(ivec4(0, 0, slice, 0)); }
#endif

// The chosen channel's value, with its range mapped to 0..1.
float level(vec2 point) {
    float number = lane(numbers(point, CHANNEL >> 2), CHANNEL & 3);
#if <%FINDS_RANGE%>
    float low = lane(least(CHANNEL >> 2), CHANNEL & 3), high = lane(greatest(CHANNEL >> 2), CHANNEL & 3);
    return (number - low) / max(high - low, 1e-30);
#else
    return number * GAIN.x + BIAS.x;
#endif
}

vec4 palette(int index) {
    int bits = int(lane(draw_params[9 + (index >> 2)], index & 3));
    return vec4(vec3((ivec3(bits) >> ivec3(0, 8, 16)) & 255) / 255.0, 1.0);
}

// Where this fragment lies, in fractions of the source.
vec2 source_uv() {
    return gl_FragCoord.xy * PICTURE_STEP + PICTURE_ORIGIN;
}

#if <%READS_SOURCE%>
vec4 source_colour() {
    return image_colour(source_uv(), mat2(PICTURE_STEP.x, 0.0, 0.0, PICTURE_STEP.y), IMAGE_AREA_FROM);
}
#endif

vec4 paint(vec2 point, bool in_content);
#if <%IS_FOR_FRAME%>
vec4 finish_frame(vec4 value, vec2 point, bool in_content);
#endif

void main() {
    vec2 point = TO_OUTPUT * gl_FragCoord.xy + OUTPUT_ORIGIN;
    bool in_content = all(greaterThanEqual(vec4(point, CONTENT_BOUNDS.zw), vec4(CONTENT_BOUNDS.xy, point)));
    vec4 value = paint(point, in_content);
#if <%IS_FOR_FRAME%>
    value = finish_frame(value, point, in_content);
#endif
    if (IS_PREMULTIPLIED) {
        value.rgb *= clamp(value.a, 0.0, 1.0);
    }
    if (IS_LINEAR) {
        value = linear_from_srgb(value);
    }
#if <%AS_BITS%>
    colour = floatBitsToUint(value);
#else
    colour = value;
#endif
}

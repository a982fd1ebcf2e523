// Reads the host's texture as a model's input. src/gl/image.rs sets `image_params` for each frame.
uniform vec4 image_params[6];
#define IMAGE_TRANSFORM mat3(image_params[0].xyz, image_params[1].xyz, image_params[2].xyz)
#define IMAGE_GAIN image_params[3]
#define IMAGE_BIAS image_params[4]
#define IMAGE_IS_LINEAR (image_params[5].x != 0.0)
#define IMAGE_IS_BGR (image_params[5].y != 0.0)
#define IMAGE_IS_LUMA (image_params[5].z != 0.0)

vec4 image_encoded(vec4 colour) {
    if (IMAGE_IS_LINEAR) {
        colour = srgb_from_linear(colour);
    }
    return colour;
}

#if <%EXTERNAL%>
uniform highp samplerExternalOES image;

vec4 image_colour(vec2 place) {
    return image_encoded(texture(image, place));
}
#else
uniform sampler2D image;

vec4 image_texel(ivec2 texel) {
    return image_encoded(texelFetch(image, clamp(texel, ivec2(0), textureSize(image, 0) - 1), 0));
}

// Filtered here, because 32-bit textures cannot be filtered by a sampler.
vec4 image_colour(vec2 place) {
    vec2 point = place * vec2(textureSize(image, 0)) - 0.5;
    vec2 nearest = floor(point + 0.5);
    // Rounding errors must not blur a picture that keeps its size.
    if (all(lessThan(abs(point - nearest), vec2(1.0 / 512.0)))) {
        return image_texel(ivec2(nearest));
    }
    ivec2 first = ivec2(floor(point));
    vec2 weight = point - floor(point);
    vec4 upper = mix(image_texel(first), image_texel(first + ivec2(1, 0)), weight.x);
    vec4 lower = mix(image_texel(first + ivec2(0, 1)), image_texel(first + ivec2(1, 1)), weight.x);
    return mix(upper, lower, weight.y);
}
#endif

<%TEXEL%> <%self%>(ivec4 p) {
    vec3 place = IMAGE_TRANSFORM * vec3((vec2(p.xy) + 0.5) / vec2(<%self%>_size.xy), 1.0);
    vec4 colour = image_colour(place.xy / place.z);
    colour = IMAGE_IS_BGR ? colour.bgra : colour;
    colour.rgb = IMAGE_IS_LUMA ? vec3(dot(colour.rgb, vec3(0.299, 0.587, 0.114))) : colour.rgb;
    vec4 value = colour * IMAGE_GAIN + IMAGE_BIAS;
#if <%FLOAT%>
    return value;
#else
    return <%TEXEL%>(clamp(floor(value + 0.5), <%range%>.x, <%range%>.y));
#endif
}

// Reads the host's picture. The runtime sets `image_params` for each frame.
uniform vec4 image_params[13];
#define IMAGE_TRANSFORM mat3(image_params[0].xyz, image_params[1].xyz, image_params[2].xyz)
#define IMAGE_GAIN image_params[3]
#define IMAGE_BIAS image_params[4]
#define IMAGE_IS_LINEAR (image_params[5].x != 0.0)
#define IMAGE_IS_BGR (image_params[5].y != 0.0)
#define IMAGE_IS_LUMA (image_params[5].z != 0.0)
#define IMAGE_IS_PREMULTIPLIED (image_params[5].w != 0.0)
#define IMAGE_FRAMING mat2(image_params[6].xy, image_params[6].zw)
#define IMAGE_ORIGIN image_params[7].xy
#define IMAGE_AREA_FROM image_params[7].z
#define IMAGE_CHROMA_SHIFT image_params[7].w
#define IMAGE_CONTENT image_params[8]
#define IMAGE_FILL vec4(image_params[9].rgb, 1.0)
#define IMAGE_REPEATS_EDGES (image_params[9].w != 0.0)
#define IMAGE_TO_RGB mat3x4(image_params[10], image_params[11], image_params[12])

#if <%EXTERNAL%>
#define IMAGE_PLANE highp samplerExternalOES
uniform highp samplerExternalOES image0;
#else
#define IMAGE_PLANE sampler2D
uniform sampler2D image0;
#endif
#if <%PLANES%> > 1
uniform sampler2D image1;
#endif
#if <%PLANES%> > 2
uniform sampler2D image2;
#endif

vec4 image_encoded(vec4 colour) {
    if (IMAGE_IS_LINEAR) {
        colour = srgb_from_linear(colour);
    }
    return colour;
}

vec4 image_texel(IMAGE_PLANE plane, ivec2 texel) {
#if <%EXTERNAL%>
    return image_encoded(texture(plane, (vec2(texel) + 0.5) / vec2(textureSize(plane, 0))));
#else
    return image_encoded(texelFetch(plane, clamp(texel, ivec2(0), textureSize(plane, 0) - 1), 0));
#endif
}

// box.glsl defines this.
vec4 image_box(IMAGE_PLANE plane, vec2 centre, vec2 span);

#if <%PLANES%> > 1
// Box-filters a chroma plane. `centre` and `span` are in the luma plane's texels.
vec4 image_chroma(IMAGE_PLANE plane, vec2 centre, vec2 span) {
    vec2 coarseness = ceil(vec2(textureSize(image0, 0)) / vec2(textureSize(plane, 0)) - 0.01);
    centre.x += IMAGE_CHROMA_SHIFT * (coarseness.x - 1.0);
    return image_box(plane, centre / coarseness, max(span / coarseness, 1.0));
}
#endif

// The colour of one output pixel, whose centre and two edge vectors are given in fractions of the picture. If an edge
// spans at least `area_from` texels, the pixel's whole area is averaged.
vec4 image_colour(vec2 uv, mat2 sides, float area_from) {
    vec3 projected = IMAGE_TRANSFORM * vec3(uv, 1.0);
    vec2 size = vec2(textureSize(image0, 0)), centre = projected.xy / projected.z * size;
    vec2 across = (IMAGE_TRANSFORM * vec3(sides[0], 0.0)).xy, down = (IMAGE_TRANSFORM * vec3(sides[1], 0.0)).xy;
    vec2 span = sqrt(across * across + down * down) * size / abs(projected.z);
    bool is_area = max(span.x, span.y) >= area_from;
    span = is_area ? max(span, 1.0) : vec2(1.0);
#if <%EXTERNAL%>
    vec4 colour = is_area ? image_box(image0, centre, span) : image_encoded(texture(image0, projected.xy / projected.z));
#else
    vec4 colour = image_box(image0, centre, span);
#endif
#if <%PLANES%> == 2
    colour.gb = image_chroma(image1, centre, span).rg;
#endif
#if <%PLANES%> == 3
    colour.gb = vec2(image_chroma(image1, centre, span).r, image_chroma(image2, centre, span).r);
#endif
#if <%PLANES%> > 1
    colour = vec4(clamp(vec4(colour.rgb, 1.0) * IMAGE_TO_RGB, 0.0, 1.0), 1.0);
#endif
    if (IMAGE_IS_PREMULTIPLIED && colour.a > 0.0) {
        colour.rgb /= colour.a;
    }
    return colour;
}

// Fits, crops, planes and paints from C. The models change nothing, so a target shows what they were given.

#include "cases.h"

static GlownetNetwork *square, *same;
static GlownetImage photo;

static void expect_seen(const char *name, GlownetNetwork *network, GlownetImage source, GlownetImageSettings settings) {
    GlownetImage target = float_target(1, 1);
    GlownetImageSettings as_given = {.is_unmapped = true};
    OK(glownet_image_attach(&source, &settings));
    OK(glownet_image_attach(&target, &as_given));
    bool ready;
    OK(glownet_network_prepare(network, &(GlownetInput){.image = &source}, 1, (const GlownetImage *[]){&target}, 1,
                               &ready));
    OK(glownet_network_drawn_size(network, "copy", &target.width, &target.height));
    target.name = make_float_texture(target.width, target.height);
    OK(glownet_network_render(network, &source, &target));
    expect_drawn(name, &target, ONE_LEVEL);
}

static bool takes(const float matrix[6], float x, float y, float to_x, float to_y) {
    float across = matrix[0] * x + matrix[1] * y + matrix[2], down = matrix[3] * x + matrix[4] * y + matrix[5];
    return hypotf(across - to_x, down - to_y) < EXACT;
}

static void expect_mapping(float x, float y, float source_x, float source_y) {
    GlownetMapping mapping;
    OK(glownet_network_mapping(square, &mapping));
    assert(mapping.input_size[0] == HEIGHT && mapping.input_size[1] == HEIGHT);
    assert(takes(mapping.to_source, x, y, source_x, source_y) && takes(mapping.to_input, source_x, source_y, x, y));
}

static void fits(void) {
    FAILS(glownet_network_mapping(square, &(GlownetMapping){0}), INVALID_INPUT, "no picture");
    expect_seen("contained", square, photo, (GlownetImageSettings){.fit = GLOWNET_FIT_CONTAIN, .fill = {0.25, 0.5, 1}});
    expect_mapping(1, 3, 2, 2);
    expect_seen("covered", square, photo, (GlownetImageSettings){.fit = GLOWNET_FIT_COVER});
    expect_mapping(1, 3, 5, 3);
    expect_seen("area", same, photo, (GlownetImageSettings){.filter = GLOWNET_FILTER_AREA, .resized = {4, 2}});
    expect_seen("bilinear", same, photo, (GlownetImageSettings){.filter = GLOWNET_FILTER_BILINEAR, .resized = {4, 2}});
}

static void crops(void) {
    GlownetImageSettings turned = {.is_cropped = true, .crop = {.centre = {6, 4}, .size = {8, 8}, .angle = acosf(0)}};
    expect_seen("cropped", square, photo, turned);
    expect_mapping(1, 3, 7, 1);
    GlownetImage source = photo, target = float_target(WIDTH, HEIGHT);
    OK(glownet_image_attach(&source, &turned));
    OK(glownet_network_render(square, &source, &target));
    expect_drawn("mapped-back", &target, ONE_LEVEL);
}

static GLuint chroma(const char *name, int channels) {
    return make_plane(channels, WIDTH / 2, HEIGHT / 2, load(name, "u8").data);
}

static void sources(void) {
    expect_seen("straight", same, source_of("premultiplied"), (GlownetImageSettings){.premultiplied = true});
    GLuint luma = make_plane(1, WIDTH, HEIGHT, load("plane-y", "u8").data);
    GlownetImage nv12 = glownet_image(GLOWNET_NV12, luma, WIDTH, HEIGHT);
    GlownetImage nv21 = glownet_image(GLOWNET_NV21, luma, WIDTH, HEIGHT);
    GlownetImage i420 = glownet_image(GLOWNET_I420, luma, WIDTH, HEIGHT);
    const char *names[] = {[GLOWNET_YUV_BT601] = "bt601", [GLOWNET_YUV_BT601_FULL] = "bt601-full",
                           [GLOWNET_YUV_BT709] = "bt709", [GLOWNET_YUV_BT709_FULL] = "bt709-full"};
    for (uint32_t yuv = 0; yuv < 4; yuv++) {
        expect_seen(names[yuv], same, nv12, (GlownetImageSettings){.chroma = {chroma("plane-uv", 2)}, .yuv = yuv});
        expect_seen(names[yuv], same, nv21, (GlownetImageSettings){.chroma = {chroma("plane-vu", 2)}, .yuv = yuv});
        GlownetImageSettings planes = {.chroma = {chroma("plane-u", 1), chroma("plane-v", 1)}, .yuv = yuv};
        expect_seen(names[yuv], same, i420, planes);
    }
    FAILS(glownet_network_render(same, &nv12, &photo), INVALID_INPUT, "a plane must be a texture");
}

static void expect_painted(const char *name, GlownetPaint paint) {
    GlownetImage target = float_target(WIDTH, HEIGHT);
    GlownetImageSettings settings = {.paint = paint, .premultiplied = true};
    OK(glownet_image_attach(&target, &settings));
    OK(glownet_network_render(same, &photo, &target));
    expect_drawn(name, &target, ONE_LEVEL);
}

#define GREEN .has_channel = true, .channel = 1

static void paints(void) {
    const uint8_t palette[] = {255, 0, 0, 0, 0, 255, 16, 32, 48};
    expect_painted("negative", (GlownetPaint){GREEN, .range = GLOWNET_RANGE_GIVEN, .low = 1, .high = 0});
    expect_painted("auto-range", (GlownetPaint){GREEN, .range = GLOWNET_RANGE_AUTO});
    GlownetPaint colour_map = {GREEN, .kind = GLOWNET_PAINT_KIND_COLOUR_MAP, .palette = palette, .palette_colours = 2};
    GlownetPaint classes = {.kind = GLOWNET_PAINT_KIND_CLASSES, .palette = palette, .palette_colours = 3};
    expect_painted("colour-map", colour_map);
    expect_painted("classes", classes);
    expect_painted("cutout", (GlownetPaint){GREEN, .kind = GLOWNET_PAINT_KIND_CUTOUT});
    expect_painted("over-colour",
                   (GlownetPaint){GREEN, .kind = GLOWNET_PAINT_KIND_CUTOUT_OVER_COLOUR, .backdrop = {0.25, 0.5, 1}});
    expect_painted("over-blur", (GlownetPaint){GREEN, .kind = GLOWNET_PAINT_KIND_CUTOUT_OVER_BLUR, .blur = 1.5});

    GlownetImage target = float_target(WIDTH, HEIGHT), backdrop = source_of("backdrop");
    GlownetImageSettings over_picture = {.paint = {GREEN}, .backdrop = &backdrop};
    OK(glownet_image_attach(&target, &over_picture));
    OK(glownet_network_render(same, &photo, &target));
    expect_drawn("over-picture", &target, ONE_LEVEL);
}

static GlownetStatus render_with(GlownetImageSettings settings) {
    GlownetImage source = photo, target = float_target(WIDTH, HEIGHT);
    OK(glownet_image_attach(&source, &settings));
    OK(glownet_image_attach(&target, &settings));
    return glownet_network_render(same, &source, &target);
}

static void refusals(void) {
    FAILS(render_with((GlownetImageSettings){.fit = 9}), INVALID_INPUT, "no fit 9");
    FAILS(render_with((GlownetImageSettings){.is_cropped = true}), INVALID_INPUT, "crop");
    FAILS(render_with((GlownetImageSettings){.reserved[6] = 1}), INVALID_INPUT, "reserved");
    FAILS(render_with((GlownetImageSettings){.paint.kind = 9}), INVALID_INPUT, "paint 9");
    FAILS(render_with((GlownetImageSettings){.paint.palette_colours = 2}), INVALID_INPUT, "palette is null");
    FAILS(glownet_image_attach(NULL, NULL), INVALID_INPUT, "image is null");
    GlownetImage stray = photo, target = float_target(WIDTH, HEIGHT);
    stray.reserved[0] = 8;
    FAILS(glownet_network_render(same, &stray, &target), INVALID_INPUT, "reserved");
    OK(glownet_image_attach(&stray, NULL));
    OK(glownet_network_render(same, &stray, &target));
}

// The model takes and gives int8, and black is the least.
static void quantised(void) {
    File file = load("mixer", "tflite");
    GlownetModel *model;
    GlownetNetwork *network;
    OK(glownet_model_from_onnx(file.data, file.bytes, &model));
    glownet_model_free(model);
    OK(glownet_model_from_bytes(file.data, file.bytes, &model));
    OK(glownet_network_new(device, model, &options, &network));
    float scale;
    int32_t zero_point;
    OK(glownet_model_quantisation(model, true, 0, &scale, &zero_point));
    assert(scale == 0.02f && zero_point == -14);
    FAILS(glownet_model_quantisation(model, true, 1, &scale, &zero_point), INVALID_INPUT, "no output 1");

    GlownetEncoding encoding;
    OK(glownet_model_input_encoding(model, 0, &encoding));
    GlownetImage source = photo, target = float_target(WIDTH, HEIGHT);
    source.scale = encoding.scale;
    memcpy(source.mean, encoding.mean, sizeof source.mean);
    memcpy(source.std, encoding.std, sizeof source.std);
    target.scale = 255;
    target.mean[0] = target.mean[1] = target.mean[2] = 128;
    OK(glownet_network_render(network, &source, &target));
    expect_drawn("mixed", &target, EXACT);

    // All of that is the default.
    target = float_target(WIDTH, HEIGHT);
    OK(glownet_network_render(network, &photo, &target));
    expect_drawn("mixed", &target, EXACT);
}

static void stated_encoding(void) {
    GlownetNetwork *network = network_from(model_of("float-mixer", "tflite"));
    GlownetImage source = photo;
    OK(glownet_network_begin(network, &(GlownetInput){.image = &source}, 1, NULL, 0));
    expect_output("mixed-numbers", network, "out");
    source.scale = 1;
    OK(glownet_network_begin(network, &(GlownetInput){.image = &source}, 1, NULL, 0));
    expect_output("mixed-unit", network, "out");
}

static void srgb(void) {
    GlownetImage source = photo, target = float_target(WIDTH, HEIGHT), between = photo;
    source.name = make_srgb_texture(WIDTH, HEIGHT, load("photo", "u8").data);
    between.name = make_srgb_texture(WIDTH, HEIGHT, NULL);
    OK(glownet_network_render(same, &source, &between));
    OK(glownet_network_render(same, &between, &target));
    expect_drawn("photo", &target, 2 * ONE_LEVEL);
}

int main(int argc, char **argv) {
    start(argc, argv);
    square = network_of("square");
    same = network_of("same");
    photo = source_of("photo");
    fits();
    crops();
    sources();
    paints();
    quantised();
    stated_encoding();
    srgb();
    refusals();
    puts("images in C: as expected");
}

// Fits, crops, planes and paints from C. The models change nothing, so a target shows what they were given.

#include "cases.h"

static GlownetNetwork *square, *same;
static GlownetImage photo;

static void expect_seen(const char *name, GlownetNetwork *network, GlownetImage source) {
    GlownetImage target = float_target(1, 1);
    target.is_unmapped = true;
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
    GlownetImage source = photo;
    source.fit = GLOWNET_FIT_CONTAIN;
    memcpy(source.fill, (float[]){0.25, 0.5, 1}, sizeof source.fill);
    expect_seen("contained", square, source);
    expect_mapping(1, 3, 2, 2);
    source.fit = GLOWNET_FIT_COVER;
    expect_seen("covered", square, source);
    expect_mapping(1, 3, 5, 3);
}

static void filters(void) {
    GlownetImage source = photo;
    source.resized[0] = 4;
    source.resized[1] = 2;
    source.filter = GLOWNET_FILTER_AREA;
    expect_seen("area", same, source);
    source.filter = GLOWNET_FILTER_BILINEAR;
    expect_seen("bilinear", same, source);
}

static void crops(void) {
    GlownetImage source = photo, target = float_target(WIDTH, HEIGHT);
    source.crop = (GlownetCrop){.centre = {6, 4}, .size = {8, 8}, .angle = acosf(0)};
    source.is_cropped = true;
    expect_seen("cropped", square, source);
    expect_mapping(1, 3, 7, 1);
    OK(glownet_network_render(square, &source, &target));
    expect_drawn("mapped-back", &target, ONE_LEVEL);
}

static GLuint chroma(const char *name, int channels) {
    return make_plane(channels, WIDTH / 2, HEIGHT / 2, load(name, "u8").data);
}

static void sources(void) {
    GlownetImage premultiplied = source_of("premultiplied");
    premultiplied.premultiplied = true;
    expect_seen("straight", same, premultiplied);
    GLuint luma = make_plane(1, WIDTH, HEIGHT, load("plane-y", "u8").data);
    GlownetImage nv12 = glownet_image(GLOWNET_NV12, luma, WIDTH, HEIGHT);
    GlownetImage nv21 = glownet_image(GLOWNET_NV21, luma, WIDTH, HEIGHT);
    GlownetImage i420 = glownet_image(GLOWNET_I420, luma, WIDTH, HEIGHT);
    const char *names[] = {[GLOWNET_YUV_BT601] = "bt601", [GLOWNET_YUV_BT601_FULL] = "bt601-full",
                           [GLOWNET_YUV_BT709] = "bt709", [GLOWNET_YUV_BT709_FULL] = "bt709-full"};
    FAILS(glownet_network_render(same, &nv12, &photo), INVALID_INPUT, "a plane must be a texture");
    nv12.chroma[0] = chroma("plane-uv", 2);
    nv21.chroma[0] = chroma("plane-vu", 2);
    i420.chroma[0] = chroma("plane-u", 1);
    i420.chroma[1] = chroma("plane-v", 1);
    for (uint32_t yuv = 0; yuv < 4; yuv++) {
        nv12.yuv = nv21.yuv = i420.yuv = yuv;
        expect_seen(names[yuv], same, nv12);
        expect_seen(names[yuv], same, nv21);
        expect_seen(names[yuv], same, i420);
    }
}

static void expect_painted(const char *name, GlownetPaint paint) {
    GlownetImage target = float_target(WIDTH, HEIGHT);
    target.paint = paint;
    target.premultiplied = true;
    OK(glownet_network_render(same, &photo, &target));
    expect_drawn(name, &target, ONE_LEVEL);
}

#define GREEN .has_channel = true, .channel = 1
#define PALETTE .palette = {{255, 0, 0}, {0, 0, 255}, {16, 32, 48}}

static void paints(void) {
    expect_painted("negative", (GlownetPaint){GREEN, .range = GLOWNET_RANGE_GIVEN, .low = 1, .high = 0});
    expect_painted("auto-range", (GlownetPaint){GREEN, .range = GLOWNET_RANGE_AUTO});
    GlownetPaint colour_map = {GREEN, .kind = GLOWNET_PAINT_KIND_COLOUR_MAP, PALETTE, .palette_colours = 2};
    GlownetPaint classes = {.kind = GLOWNET_PAINT_KIND_CLASSES, PALETTE, .palette_colours = 3};
    expect_painted("colour-map", colour_map);
    expect_painted("classes", classes);
    expect_painted("cutout", (GlownetPaint){GREEN, .kind = GLOWNET_PAINT_KIND_CUTOUT});
    expect_painted("over-colour",
                   (GlownetPaint){GREEN, .kind = GLOWNET_PAINT_KIND_CUTOUT_OVER_COLOUR, .backdrop = {0.25, 0.5, 1}});
    expect_painted("over-blur", (GlownetPaint){GREEN, .kind = GLOWNET_PAINT_KIND_CUTOUT_OVER_BLUR, .blur = 1.5});

    GlownetImage target = float_target(WIDTH, HEIGHT);
    target.paint = (GlownetPaint){GREEN};
    target.backdrop = (GlownetBackdrop){.name = source_of("backdrop").name, .width = WIDTH, .height = HEIGHT};
    OK(glownet_network_render(same, &photo, &target));
    expect_drawn("over-picture", &target, ONE_LEVEL);
}

// The image is the source, and a copy of it with another texture is the target.
static GlownetStatus render_with(GlownetImage source) {
    GlownetImage target = source;
    target.name = make_float_texture(WIDTH, HEIGHT);
    return glownet_network_render(same, &source, &target);
}

static void refusals(void) {
    GlownetImage bad_fit = photo, empty_crop = photo, bad_paint = photo, long_palette = photo;
    bad_fit.fit = 9;
    FAILS(render_with(bad_fit), INVALID_INPUT, "no fit 9");
    empty_crop.is_cropped = true;
    FAILS(render_with(empty_crop), INVALID_INPUT, "crop");
    bad_paint.paint.kind = 9;
    FAILS(render_with(bad_paint), INVALID_INPUT, "paint 9");
    long_palette.paint.palette_colours = GLOWNET_PALETTE_CAPACITY + 1;
    FAILS(render_with(long_palette), INVALID_INPUT, "at most 32 colours");
    OK(render_with(photo));
}

// The model takes and gives int8, and black is the least.
static void quantised(void) {
    File file = load("mixer", "tflite");
    GlownetModel *model;
    GlownetNetwork *network;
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
    filters();
    crops();
    sources();
    paints();
    quantised();
    stated_encoding();
    srgb();
    refusals();
    puts("images in C: as expected");
}

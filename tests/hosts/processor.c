// Processors from C: tiles, video and recipes.

#include "cases.h"

static GlownetProcessor *processor_of(GlownetNetwork *network, const GlownetRecipe *recipe) {
    GlownetProcessor *processor;
    OK(glownet_processor_new(&network, recipe, &processor));
    assert(network == NULL);
    return processor;
}

static GlownetFrame frame_of(const char *name, uint32_t width, uint32_t height) {
    File file = load(name, "u8");
    return (GlownetFrame){.width = width, .height = height, .data = file.data, .bytes = file.bytes};
}

static void expect_picture(const char *name, GlownetFrame picture) {
    float *colours = malloc(picture.bytes * sizeof(float));
    for (size_t i = 0; i < picture.bytes; i++) {
        colours[i] = ((const uint8_t *)picture.data)[i] / 255.0f;
    }
    expect_floats(name, colours, picture.bytes * sizeof(float), ONE_LEVEL);
}

typedef struct Reports {
    size_t count, done, total;
} Reports;

static void note(size_t done, size_t total, void *user) {
    Reports *reports = user;
    assert(done >= reports->done && done <= total);
    *reports = (Reports){reports->count + 1, done, total};
}

static void tiles(void) {
    GlownetFrame poster = frame_of("poster", 96, 64), picture;
    GlownetFramePlan whole, tiled;
    OK(glownet_processor_plan(processor_of(network_of("upscaler"), NULL), &poster, &whole));
    assert(whole.tiles == 1 && whole.size[0] == 192 && whole.size[1] == 128);

    GlownetRecipe recipe = glownet_recipe();
    recipe.tile = 32;
    GlownetProcessor *processor = processor_of(network_of("upscaler"), &recipe);
    OK(glownet_processor_plan(processor, &poster, &tiled));
    assert(tiled.tiles > 1 && tiled.is_exact && tiled.peak_bytes < whole.peak_bytes);
    Reports reports = {0};
    OK(glownet_processor_apply(processor, &poster, note, &reports, &picture));
    assert(reports.count > 1 && reports.done == reports.total && picture.width == 192 && picture.height == 128);
    expect_picture("upscaled-poster", picture);

    poster.bytes--;
    FAILS(glownet_processor_apply(processor, &poster, NULL, NULL, &picture), INVALID_INPUT, "bytes");
    OK(glownet_processor_free(processor));

    poster.bytes++;
    recipe = glownet_recipe();
    recipe.memory = whole.peak_bytes - 1;
    OK(glownet_processor_plan(processor_of(network_of("upscaler"), &recipe), &poster, &tiled));
    assert(tiled.tiles > 1 && tiled.peak_bytes <= recipe.memory);
}

static void video(void) {
    GlownetProcessor *processor = processor_of(recurrent_network(NULL), NULL);
    GlownetFrame first = frame_of("frame-0", WIDTH, HEIGHT), picture;
    for (size_t left = 1; left > 0;) {
        OK(glownet_processor_tune(processor, &first, 100, &left));
    }
    OK(glownet_processor_send(processor, &first));
    for (int index = 0; index < FRAMES; index++) {
        if (index + 1 < FRAMES) {
            GlownetFrame next = frame_of(numbered("frame", index + 1), WIDTH, HEIGHT);
            OK(glownet_processor_send(processor, &next));
        }
        OK(glownet_processor_receive(processor, &picture));
        expect_picture(numbered("picture", index), picture);
    }
    OK(glownet_processor_receive(processor, &picture));
    assert(picture.data == NULL);
    OK(glownet_processor_reset(processor));
    OK(glownet_processor_apply(processor, &first, NULL, NULL, &picture));
    expect_picture("picture-0", picture);
}

static void planes(void) {
    GlownetFrame frame = frame_of("i420", WIDTH, HEIGHT), picture;
    frame.format = GLOWNET_PIXEL_FORMAT_I420;
    frame.yuv = GLOWNET_YUV_BT709;
    OK(glownet_processor_apply(processor_of(network_of("same"), NULL), &frame, NULL, NULL, &picture));
    assert(picture.format == frame.format && picture.yuv == frame.yuv && picture.bytes == frame.bytes);
    assert(!memcmp(picture.data, frame.data, frame.bytes));
}

static void depth(void) {
    const uint16_t levels[] = {1, 30001, 65534, 40000};
    GlownetFrame frame = {.format = GLOWNET_PIXEL_FORMAT_RGBA16, .width = 1, .height = 1, .data = levels, .bytes = 8};
    GlownetFrame picture;
    OK(glownet_processor_apply(processor_of(network_of("same"), NULL), &frame, NULL, NULL, &picture));
    assert(picture.format == frame.format && !memcmp(picture.data, levels, sizeof levels));
}

static void recipes(void) {
    GlownetFrame photo = frame_of("photo", WIDTH, HEIGHT), picture;
    GlownetRecipe recipe = glownet_recipe();
    recipe.fit = GLOWNET_FIT_COVER;
    OK(glownet_processor_apply(processor_of(network_of("square"), &recipe), &photo, NULL, NULL, &picture));
    expect_picture("covered-back", picture);

    recipe.input.scale = recipe.output.scale = 255;
    recipe.output_name = "copy";
    recipe.paint = (GlownetPaint){
        .kind = GLOWNET_PAINT_KIND_CUTOUT_OVER_COLOUR, .backdrop = {0.25, 0.5, 1}, .has_channel = true, .channel = 1};
    OK(glownet_processor_apply(processor_of(network_of("same"), &recipe), &photo, NULL, NULL, &picture));
    expect_picture("over-colour", picture);

    GlownetFrame backdrop = frame_of("backdrop", WIDTH, HEIGHT);
    GlownetRecipe over_picture = glownet_recipe();
    over_picture.paint = (GlownetPaint){.has_channel = true, .channel = 1};
    over_picture.backdrop = backdrop;
    OK(glownet_processor_apply(processor_of(network_of("same"), &over_picture), &photo, NULL, NULL, &picture));
    expect_picture("over-picture", picture);

    GlownetRecipe plain = glownet_recipe();
    GlownetProcessor *mixer = processor_of(network_from(model_of("mixer", "tflite")), &plain);
    OK(glownet_processor_apply(mixer, &photo, NULL, NULL, &picture));
    expect_picture("mixed", picture);

    GlownetNetwork *network = network_of("same");
    GlownetProcessor *processor;
    recipe.output_name = "original";
    FAILS(glownet_processor_new(&network, &recipe, &processor), INVALID_INPUT, "original");
    assert(processor == NULL);
    OK(glownet_network_free(network));
}

static const char *warning_with(float output_scale) {
    GlownetFrame photo = frame_of("photo", WIDTH, HEIGHT), picture;
    GlownetRecipe recipe = glownet_recipe();
    recipe.input.scale = 255;
    recipe.output.scale = output_scale;
    GlownetProcessor *processor = processor_of(network_of("same"), &recipe);
    const char *warning;
    OK(glownet_processor_apply(processor, &photo, NULL, NULL, &picture));
    OK(glownet_processor_range_warning(processor, &warning));
    return warning;
}

static void range_warning(void) {
    assert(warning_with(255) == NULL);
    assert(strstr(warning_with(1), "255"));
}

int main(int argc, char **argv) {
    start(argc, argv);
    tiles();
    video();
    planes();
    depth();
    recipes();
    range_warning();
    puts("processors in C: as expected");
}

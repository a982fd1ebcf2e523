// A program with no context and no textures: a headless device, frames in host memory as inputs, and the log.

#include "cases.h"

static void expect_input(const char *name, const char *model, GlownetFrameSource source, float tolerance) {
    GlownetNetwork *network = network_of(model);
    GlownetTensor copy;
    OK(glownet_network_begin(network, &(GlownetInput){.frame = &source}, 1, NULL, 0));
    OK(glownet_network_read(network, "copy", &copy));
    expect_floats(name, copy.data, copy.bytes, tolerance);
    OK(glownet_network_free(network));
}

static GlownetFrameSource photo(void) {
    File file = load("photo", "u8");
    GlownetFrame frame = {.width = WIDTH, .height = HEIGHT, .data = file.data, .bytes = file.bytes};
    return glownet_frame_source(frame);
}

static void frames(void) {
    GlownetFrameSource source = photo();
    source.fit = GLOWNET_FIT_CONTAIN;
    memcpy(source.fill, (float[]){0.25, 0.5, 1}, sizeof source.fill);
    expect_input("contained-planes", "square", source, ONE_LEVEL);

    source = photo();
    source.crop = (GlownetCrop){.centre = {6, 4}, .size = {8, 8}, .angle = acosf(0)};
    source.is_cropped = true;
    expect_input("cropped-planes", "square", source, ONE_LEVEL);

    source = photo();
    source.encoding = (GlownetEncoding){
        .channels = GLOWNET_CHANNELS_BGR, .scale = 1, .mean = {0.485, 0.456, 0.406}, .std = {0.229, 0.224, 0.225}};
    expect_input("imagenet-bgr", "same", source, EXACT);

    GlownetNetwork *network = network_of("same");
    GlownetInput both = {.frame = &source, .tensor = &(GlownetTensor){0}};
    FAILS(glownet_network_begin(network, &both, 1, NULL, 0), INVALID_INPUT, "exactly one");
    source.frame.bytes--;
    FAILS(glownet_network_begin(network, &(GlownetInput){.frame = &source}, 1, NULL, 0), INVALID_INPUT, "bytes");
    OK(glownet_network_free(network));
}

typedef struct Heard {
    int plans, warnings;
} Heard;

static void count_messages(uint32_t level, const char *message, void *user) {
    Heard *heard = user;
    heard->plans += level == GLOWNET_LOG_LEVEL_DEBUG && strstr(message, "plan");
    heard->warnings += level == GLOWNET_LOG_LEVEL_WARNING && strstr(message, "cache");
}

// Each new network logs its plan. This one also warns that it cannot write to its cache, which is inside a file.
static Heard logged(uint32_t level, GlownetLog receiver) {
    static Heard heard;
    static char cache[4096];
    heard = (Heard){0};
    snprintf(cache, sizeof cache, "%s/same.onnx/cache", folder);
    options.cache_folder = cache;
    OK(glownet_set_log(level, receiver, &heard));
    GlownetFrameSource source = photo();
    GlownetNetwork *network = network_of("same");
    OK(glownet_network_begin(network, &(GlownetInput){.frame = &source}, 1, NULL, 0));
    OK(glownet_network_wait(network));
    OK(glownet_network_free(network));
    return heard;
}

static void logging(void) {
    Heard all = logged(GLOWNET_LOG_LEVEL_DEBUG, count_messages);
    Heard serious = logged(GLOWNET_LOG_LEVEL_WARNING, count_messages);
    Heard none = logged(GLOWNET_LOG_LEVEL_DEBUG, NULL);
    assert(all.plans > 0 && all.warnings > 0);
    assert(serious.plans == 0 && serious.warnings > 0);
    assert(none.plans == 0 && none.warnings == 0);
    FAILS(glownet_set_log(9, count_messages, NULL), INVALID_INPUT, "log level 9");
}

int main(int argc, char **argv) {
    read_arguments(argc, argv);
    FAILS(glownet_device_headless(NULL), INVALID_INPUT, "null");
    OK(glownet_device_headless(&device));
    frames();
    logging();
    OK(glownet_device_free(device));
    puts("a headless device in C: as expected");
}

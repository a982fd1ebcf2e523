// The files of cases.py, for a C test whose arguments are their folder and `compute` or `fragment`.

#include <math.h>

#include "expect.h"
#include "host.h"

enum { WIDTH = 16, HEIGHT = 8, FRAMES = 30 };

// How far a float may be from the reference, and a colour that has been through 8 bits or a texture filter.
static const float EXACT = 1e-4f, ONE_LEVEL = 1.0f / 255;

static const char *folder;
static GlownetOptions options;
static GlownetDevice *device;

static inline void *load_function(const char *name, void *user) {
    (void)user;
    return (void *)eglGetProcAddress(name);
}

static inline void read_arguments(int argc, char **argv) {
    assert(argc == 3);
    folder = argv[1];
    options.backend = strcmp(argv[2], "compute") ? GLOWNET_BACKEND_FRAGMENT : GLOWNET_BACKEND_COMPUTE;
}

static inline void start(int argc, char **argv) {
    read_arguments(argc, argv);
    make_context();
    OK(glownet_device_new(load_function, NULL, &device));
}

// It lasts until the next call.
static inline const char *numbered(const char *stem, int number) {
    static char name[64];
    snprintf(name, sizeof name, "%s-%d", stem, number);
    return name;
}

typedef struct File {
    void *data;
    size_t bytes;
} File;

static inline File load(const char *name, const char *ending) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.%s", folder, name, ending);
    FILE *stream = fopen(path, "rb");
    assert(stream && fseek(stream, 0, SEEK_END) == 0);
    File file = {.bytes = (size_t)ftell(stream)};
    rewind(stream);
    file.data = malloc(file.bytes);
    assert(fread(file.data, 1, file.bytes, stream) == file.bytes);
    fclose(stream);
    return file;
}

static inline GlownetModel *model_of(const char *name, const char *ending) {
    File file = load(name, ending);
    GlownetModel *model;
    OK(glownet_model_from_bytes(file.data, file.bytes, &model));
    return model;
}

// It frees the model.
static inline GlownetNetwork *network_from(GlownetModel *model) {
    GlownetNetwork *network;
    OK(glownet_network_new(device, model, &options, &network));
    glownet_model_free(model);
    return network;
}

static inline GlownetNetwork *network_of(const char *name) {
    return network_from(model_of(name, "onnx"));
}

static inline GlownetImage source_of(const char *name) {
    return glownet_image(GLOWNET_TEXTURE, make_texture(WIDTH, HEIGHT, load(name, "u8").data), WIDTH, HEIGHT);
}

static inline GlownetImage float_target(int width, int height) {
    return glownet_image(GLOWNET_TEXTURE, make_float_texture(width, height), width, height);
}

static inline void expect_floats(const char *name, const float *actual, size_t bytes, float tolerance) {
    File file = load(name, "f32");
    const float *expected = file.data;
    assert(bytes == file.bytes);
    for (size_t i = 0; i < bytes / sizeof(float); i++) {
        if (!(fabsf(actual[i] - expected[i]) <= tolerance)) {
            fprintf(stderr, "%s: value %zu is %g, not %g\n", name, i, actual[i], expected[i]);
            exit(1);
        }
    }
}

static inline void expect_drawn(const char *name, const GlownetImage *target, float tolerance) {
    float rgba[4 * target->width * target->height];
    read_texture(target->name, target->width, target->height, GL_FLOAT, rgba);
    expect_floats(name, rgba, sizeof rgba, tolerance);
}

static inline void expect_output(const char *name, GlownetNetwork *network, const char *output) {
    GlownetTensor tensor;
    OK(glownet_network_read(network, output, &tensor));
    expect_floats(name, tensor.data, tensor.bytes, EXACT);
}

// recurrent.onnx, with its state carried and its gain fixed. `memory` may be null.
static inline GlownetNetwork *recurrent_network(const GlownetTensor *memory) {
    GlownetNetwork *network = network_of("recurrent");
    GlownetTensor gain = {GLOWNET_TYPE_F32, 1, (size_t[]){1}, (float[]){0.75f}, sizeof(float)};
    OK(glownet_network_carry(network, "remembered", "memory", memory));
    OK(glownet_network_fix(network, "gain", &gain));
    return network;
}

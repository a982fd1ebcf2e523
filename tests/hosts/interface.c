// Devices, models, threads and plain runs from C, on a style network: interface MODEL.onnx.

#include <math.h>
#include <pthread.h>

#include "expect.h"
#include "host.h"

enum { WIDTH = 24, HEIGHT = 16, AREA = WIDTH * HEIGHT };

static void *load_function(const char *name, void *user) {
    ++*(int *)user;
    return (void *)eglGetProcAddress(name);
}

static void *use_elsewhere(void *network) {
    FAILS(glownet_network_wait(network), CONTEXT, "thread");
    FAILS(glownet_network_free(network), CONTEXT, "thread");
    return NULL;
}

static GlownetDevice *device;

// As when the context's thread has ended.
static void *clear_up_elsewhere(void *network) {
    OK(glownet_device_mark_lost(device));
    OK(glownet_device_free(device));
    OK(glownet_network_free(network));
    return NULL;
}

static GlownetModel *load_model(const char *path) {
    GlownetModel *model;
    FAILS(glownet_model_open("no such.onnx", &model), IO, "no such.onnx");
    FAILS(glownet_model_from_bytes("not a model", 11, &model), INVALID_MODEL, "");
    assert(model == NULL);
    FAILS(glownet_model_open(NULL, &model), INVALID_INPUT, "path is null");
    FAILS(glownet_model_open(path, NULL), INVALID_INPUT, "null");
    static char onnx[1 << 20];
    OK(glownet_model_from_bytes(onnx, fread(onnx, 1, sizeof onnx, fopen(path, "rb")), &model));

    const GlownetPort *ports;
    size_t count;
    OK(glownet_model_inputs(model, &ports, &count));
    assert(count == 1 && !strcmp(ports->name, "image") && ports->dtype == GLOWNET_TYPE_F32);
    assert(ports->rank == 4 && ports->shape[1] == 3 && ports->shape[2] == -1);
    OK(glownet_model_outputs(model, &ports, &count));
    assert(count == 1 && !strcmp(ports->name, "styled"));
    return model;
}

int main(int argc, char **argv) {
    assert(argc == 2);
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", GLOWNET_VERSION_MAJOR, GLOWNET_VERSION_MINOR, GLOWNET_VERSION_PATCH);
    assert(!strcmp(glownet_version(), version));

    int loads = 0;
    FAILS(glownet_device_new(load_function, &loads, &device), CONTEXT, "current");
    FAILS(glownet_device_new(NULL, NULL, &device), INVALID_INPUT, "loader");
    make_context();
    OK(glownet_device_new(load_function, &loads, &device));
    assert(loads > 100);
    OK(glownet_device_self_test(device));

    GlownetModel *model = load_model(argv[1]);
    GlownetNetwork *first, *second;
    FAILS(glownet_network_new(device, model, &(GlownetOptions){.backend = 7}, &first), INVALID_INPUT, "back end 7");
    FAILS(glownet_network_new(device, model, &(GlownetOptions){.precision = 3}, &first), INVALID_INPUT, "precision 3");
    GlownetOptions options = {.backend = GLOWNET_BACKEND_FRAGMENT};
    OK(glownet_network_new(device, model, &options, &first));
    OK(glownet_network_new(device, model, &options, &second));
    GlownetNetwork *fast;
    options.precision = GLOWNET_PRECISION_FAST;
    OK(glownet_network_new(device, model, &options, &fast));
    glownet_model_free(model);

    unsigned char pixels[4 * AREA];
    float planes[3 * AREA];
    for (int i = 0; i < 4 * AREA; i++) {
        pixels[i] = (unsigned char)rand();
    }
    for (int i = 0; i < 3 * AREA; i++) {
        planes[i] = pixels[i % AREA * 4 + i / AREA];
    }
    GlownetImage source = glownet_image(GLOWNET_TEXTURE, make_texture(WIDTH, HEIGHT, pixels), WIDTH, HEIGHT);
    GlownetImage target = glownet_image(GLOWNET_TEXTURE, make_texture(WIDTH, HEIGHT, NULL), WIDTH, HEIGHT);
    source.scale = target.scale = 255;

    // Styled twice through arrays, without ever waiting in the first run.
    GlownetTensor tensor = {GLOWNET_TYPE_F32, 4, (size_t[]){1, 3, HEIGHT, WIDTH}, planes, sizeof planes}, once, twice;
    GlownetInput input = {.tensor = &tensor};
    for (bool ready = false; !ready;) {
        OK(glownet_network_prepare(first, &input, 1, NULL, 0, &ready));
    }
    OK(glownet_network_begin(first, &input, 1, NULL, 0));
    size_t before, after;
    OK(glownet_network_step(first, 0, &before));
    OK(glownet_network_step(first, 3, &after));
    assert(before - after == 3);
    FAILS(glownet_network_output(first, 0, &once), INVALID_INPUT, "not been read back");
    for (bool arrived = false; !arrived;) {
        OK(glownet_network_poll(first, &arrived));
    }
    OK(glownet_network_wait(first));
    OK(glownet_network_output(first, 0, &once));
    assert(once.dtype == GLOWNET_TYPE_F32 && once.rank == 4 && once.shape[3] == WIDTH && once.bytes == sizeof planes);

    // Tuning goes a step at a time, from a texture, and fast precision is near but not the same.
    size_t at_first, left;
    OK(glownet_network_tune(fast, &(GlownetInput){.image = &source}, 1, 0, &at_first));
    do {
        OK(glownet_network_tune(fast, &(GlownetInput){.image = &source}, 1, 0, &left));
    } while (left == at_first);
    assert(left > 0 && left < at_first);
    GlownetTensor near;
    OK(glownet_network_begin(fast, &input, 1, NULL, 0));
    OK(glownet_network_wait(fast));
    OK(glownet_network_output(fast, 0, &near));
    float error = 0;
    for (int i = 0; i < 3 * AREA; i++) {
        error = fmaxf(error, fabsf(((const float *)near.data)[i] - ((const float *)once.data)[i]));
    }
    assert(error > 0 && error < 0.03 * 255);
    OK(glownet_network_free(fast));

    OK(glownet_network_begin(second, &(GlownetInput){.tensor = &once}, 1, NULL, 0));
    OK(glownet_network_wait(second));
    OK(glownet_network_output(second, 0, &twice));
    memcpy(planes, twice.data, sizeof planes);

    // The same from texture to network to texture, upside down.
    OK(glownet_device_set_state_saving(device, false));
    target.flipped = true;
    OK(glownet_network_begin(first, &(GlownetInput){.image = &source}, 1, NULL, 0));
    OK(glownet_network_step(first, SIZE_MAX, NULL));
    OK(glownet_network_begin(second, &(GlownetInput){.network = first}, 1, (const GlownetImage *[]){&target}, 1));
    OK(glownet_network_step(second, SIZE_MAX, NULL));
    read_texture(target.name, WIDTH, HEIGHT, GL_UNSIGNED_BYTE, pixels);
    for (int i = 0; i < 3 * AREA; i++) {
        int x = i % WIDTH, y = HEIGHT - 1 - i % AREA / WIDTH;
        assert(fabsf(pixels[(y * WIDTH + x) * 4 + i / AREA] - fminf(fmaxf(planes[i], 0), 255)) <= 1);
    }

    tensor.bytes -= 4;
    FAILS(glownet_network_begin(first, &input, 1, NULL, 0), INVALID_INPUT, "");
    FAILS(glownet_network_begin(first, &(GlownetInput){0}, 1, NULL, 0), INVALID_INPUT, "exactly one");
    FAILS(glownet_network_begin(first, &(GlownetInput){.network = first}, 1, NULL, 0), INVALID_INPUT, "another");
    FAILS(glownet_network_render(NULL, &source, &target), INVALID_INPUT, "network is null");
    FAILS(glownet_network_render(first, &source, NULL), INVALID_INPUT, "target is null");
    GlownetImage window = glownet_image(GLOWNET_FRAMEBUFFER, 0, WIDTH, HEIGHT);
    FAILS(glownet_network_render(first, &window, &target), INVALID_INPUT, "must be a texture");
    pthread_t thread;
    pthread_create(&thread, NULL, use_elsewhere, first);
    pthread_join(thread, NULL);

    OK(glownet_network_render(first, &source, &target));
    pthread_create(&thread, NULL, clear_up_elsewhere, second);
    pthread_join(thread, NULL);
    FAILS(glownet_network_render(first, &source, &target), CONTEXT_LOST, "lost");
    OK(glownet_network_free(first));
    OK(glownet_network_free(NULL));
    puts("the C interface: as expected");
    return 0;
}

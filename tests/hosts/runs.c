// Names, types, unread outputs, padded tensors and chains from C.

#include "cases.h"

static void names_and_types(void) {
    GlownetNetwork *network = network_of("integers");
    // No float holds the first number.
    GlownetTensor large = {GLOWNET_TYPE_I64, 1, (size_t[]){3}, (int64_t[]){16777217, -5, 7}, 3 * sizeof(int64_t)};
    GlownetTensor small = {GLOWNET_TYPE_U8, 1, (size_t[]){3}, (uint8_t[]){2, 255, 7}, 3}, result;
    GlownetNamedInput inputs[] = {{"small", {.tensor = &small}}, {"large", {.tensor = &large}}};
    GlownetNamedOutput outputs[] = {{.name = "is_greater"}, {.name = "sum"}};

    OK(glownet_network_begin_named(network, inputs, 2, outputs, 2));
    OK(glownet_network_read(network, "sum", &result));
    assert(result.dtype == GLOWNET_TYPE_I64 && result.bytes == large.bytes);
    assert(!memcmp(result.data, (int64_t[]){16777219, 250, 14}, result.bytes));
    FAILS(glownet_network_output(network, 1, &result), INVALID_INPUT, "not been read back");

    OK(glownet_network_begin_named(network, inputs, 2, outputs, 1));
    OK(glownet_network_wait(network));
    OK(glownet_network_output(network, 1, &result));
    assert(result.dtype == GLOWNET_TYPE_BOOL && result.bytes == 3 && !memcmp(result.data, (uint8_t[]){1, 0, 0}, 3));
    FAILS(glownet_network_read(network, "sum", &result), INVALID_INPUT, "unread");
    FAILS(glownet_network_read(network, "product", &result), INVALID_INPUT, "product");
    FAILS(glownet_network_begin_named(network, inputs, 1, outputs, 2), INVALID_INPUT, "\"large\" is not given");
    FAILS(glownet_network_begin_named(network, inputs, 2, &(GlownetNamedOutput){0}, 1), INVALID_INPUT, "name is null");
}

static void padded_tensor(void) {
    GlownetNetwork *network = network_of("even");
    File file = load("odd", "f32");
    GlownetTensor odd = {GLOWNET_TYPE_F32, 4, (size_t[]){1, 3, 5, 7}, file.data, file.bytes};
    GlownetInput input = {.tensor = &odd};
    FAILS(glownet_network_begin(network, &input, 1, NULL, 0), INVALID_INPUT, "Concat");
    input.is_picture = true;
    OK(glownet_network_begin(network, &input, 1, NULL, 0));
    expect_output("odd-levels", network, "levels");
}

static void prepared_chain(void) {
    GlownetNetwork *first = network_of("same"), *second = network_of("upscaler");
    GlownetImage photo = source_of("photo"), target = float_target(2 * WIDTH, 2 * HEIGHT);
    GlownetNamedInput from_photo = {"image", {.image = &photo}}, from_first = {"image", {.network = first}};
    GlownetNamedOutput kept = {.name = "copy"}, drawn = {"upscaled", &target};
    for (bool is_first_ready = false, is_second_ready = false; !is_first_ready || !is_second_ready;) {
        OK(glownet_network_prepare_named(first, &from_photo, 1, &kept, 1, &is_first_ready));
        OK(glownet_network_prepare_named(second, &from_first, 1, &drawn, 1, &is_second_ready));
    }
    uint32_t width, height;
    OK(glownet_network_drawn_size(second, "upscaled", &width, &height));
    assert(width == 2 * WIDTH && height == 2 * HEIGHT);
    FAILS(glownet_network_drawn_size(first, "copy", &width, &height), INVALID_INPUT, "not drawn");

    OK(glownet_network_begin_named(first, &from_photo, 1, &kept, 1));
    OK(glownet_network_step(first, SIZE_MAX, NULL));
    OK(glownet_network_begin_named(second, &from_first, 1, &drawn, 1));
    OK(glownet_network_step(second, SIZE_MAX, NULL));
    expect_drawn("upscaled-photo", &target, EXACT);
}

static void resizing(void) {
    const size_t shape[] = {1, 8, 16, 4};
    File numbers = load("resized-input", "f32");
    GlownetInput input = {.tensor = &(GlownetTensor){GLOWNET_TYPE_F32, 4, shape, numbers.data, numbers.bytes}};
    GlownetModel *saved = model_of("resized", "tflite"), *resized;
    OK(glownet_model_resize(saved, &(GlownetInputShape){"t0", 4, shape}, 1, &resized));
    FAILS(glownet_network_begin(network_from(saved), &input, 1, NULL, 0), INVALID_INPUT, "[1, 8, 16, 4]");

    const GlownetPort *outputs;
    size_t count;
    OK(glownet_model_outputs(resized, &outputs, &count));
    assert(outputs[0].shape[1] == 8 && outputs[0].shape[2] == 16);
    GlownetNetwork *network = network_from(resized);
    OK(glownet_network_begin(network, &input, 1, NULL, 0));
    expect_output("resized-output", network, "t3");

    GlownetInputShape larger = {"x", 4, (size_t[]){1, 3, 16, 16}};
    FAILS(glownet_model_resize(model_of("shuffler", "tflite"), &larger, 1, &resized), INVALID_INPUT, "Reshape");
    assert(resized == NULL);
}

static void kept_tensor(void) {
    GlownetTensor picture = {GLOWNET_TYPE_F32, 4, (size_t[]){1, 3, 4, 4}, load("odd", "f32").data, 48 * sizeof(float)};
    GlownetModel *model = model_of("even", "onnx"), *keeping;
    FAILS(glownet_model_keep(model, (const char *[]){"tiny"}, 1, &keeping), INVALID_INPUT, "tiny");
    OK(glownet_model_keep(model, (const char *[]){"small"}, 1, &keeping));
    GlownetNetwork *network = network_from(keeping);
    OK(glownet_network_begin(network, &(GlownetInput){.tensor = &picture}, 1, NULL, 0));
    expect_output("pooled", network, "small");
}

int main(int argc, char **argv) {
    start(argc, argv);
    names_and_types();
    padded_tensor();
    prepared_chain();
    resizing();
    kept_tensor();
    puts("runs in C: as expected");
}

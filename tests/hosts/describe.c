// Prints every field of a prediction as JSON, for predictions.py: describe compute|fragment MODEL PHOTO.u8 WIDTH HEIGHT.

#include <assert.h>

#include "expect.h"

static void print_floats(const char *name, const float *values, size_t count) {
    printf("%s[", name);
    for (size_t i = 0; i < count; i++) {
        printf("%s%.9g", i ? "," : "", values[i]);
    }
    printf("]");
}

static void print_points(const char *name, const float (*points)[3], size_t count) {
    assert((points == NULL) == (count == 0));
    printf("%s[", name);
    for (size_t i = 0; i < count; i++) {
        print_floats(i ? "," : "", points[i], 3);
    }
    printf("]");
}

// It leaves the object open, for more fields.
static void start_object(const char *name, size_t index, GlownetLabel label, float score) {
    assert(label.text[label.bytes] == 0);
    printf("%s{\"index\":%zu,\"score\":%.9g,\"label\":\"", name, index, score);
    for (size_t i = 0; i < label.bytes; i++) {
        unsigned char byte = label.text[i];
        printf(byte < ' ' || byte == '"' || byte == '\\' ? "\\u%04x" : "%c", byte);
    }
    printf("\"");
}

static void print_class(const char *name, GlownetClass class) {
    start_object(name, class.index, class.label, class.score);
    printf("}");
}

static void print_classes(const char *name, const GlownetClass *classes, size_t count) {
    printf("%s[", name);
    for (size_t i = 0; i < count; i++) {
        print_class(i ? "," : "", classes[i]);
    }
    printf("]");
}

static void print_object(const char *name, const GlownetObject *object) {
    start_object(name, object->index, object->label, object->score);
    print_floats(",\"box\":", object->bounds, 4);
    if (object->is_rotated) {
        print_floats(",\"rotated\":{\"centre\":", object->rotated.centre, 2);
        print_floats(",\"size\":", object->rotated.size, 2);
        printf(",\"angle\":%.9g}", object->rotated.angle);
    }
    print_points(",\"points\":", object->points, object->point_count);
    print_floats(",\"visibility\":", object->visibility, object->visibility_count);
    print_points(",\"world_points\":", object->world_points, object->world_point_count);
    if (object->has_handedness) {
        print_class(",\"handedness\":", object->handedness);
    }
    if (object->has_gesture) {
        print_class(",\"gesture\":", object->gesture);
    }
    print_classes(",\"blendshapes\":", object->blendshapes, object->blendshape_count);
    print_floats(",\"matrix\":", object->matrix, object->has_matrix ? 16 : 0);
    if (object->track) {
        printf(",\"track\":%u", object->track);
    }
    printf("}");
}

static void print_prediction(const GlownetPrediction *found) {
    static const char *const kinds[] = {
        [GLOWNET_MASK_KIND_FOREGROUND] = "foreground",
        [GLOWNET_MASK_KIND_CLASSES] = "classes",
        [GLOWNET_MASK_KIND_OBJECTS] = "objects",
        [GLOWNET_MASK_KIND_DEPTH] = "depth",
    };
    printf("{\"width\":%u,\"height\":%u", found->width, found->height);
    print_classes(",\"classes\":", found->classes, found->class_count);
    printf(",\"objects\":[");
    for (size_t i = 0; i < found->object_count; i++) {
        print_object(i ? "," : "", &found->objects[i]);
    }
    printf("]");
    if (found->mask.kind != GLOWNET_MASK_KIND_NONE) {
        printf(",\"mask\":{\"kind\":\"%s\"", kinds[found->mask.kind]);
        print_floats(",\"values\":", found->mask.values, (size_t)found->width * found->height);
        printf("}");
    }
    puts("}");
}

int main(int argc, char **argv) {
    assert(argc == 6);
    GlownetFrame photo = {.width = atoi(argv[4]), .height = atoi(argv[5])};
    size_t bytes = (size_t)4 * photo.width * photo.height;
    void *pixels = malloc(bytes);
    FILE *file = fopen(argv[3], "rb");
    assert(pixels && file);
    photo.data = pixels;
    photo.bytes = fread(pixels, 1, bytes, file);

    GlownetPredictOptions options = glownet_predict_options();
    options.network.backend = strcmp(argv[1], "compute") ? GLOWNET_BACKEND_FRAGMENT : GLOWNET_BACKEND_COMPUTE;
    GlownetDevice *device;
    GlownetPredictor *predictor;
    const GlownetPrediction *found;
    OK(glownet_device_headless(&device));
    OK(glownet_predictor_open(device, argv[2], &options, &predictor));
    OK(glownet_predictor_predict(predictor, &(GlownetSource){.frame = &photo}, &found));
    print_prediction(found);
    OK(glownet_predictor_free(predictor));
    OK(glownet_device_free(device));
}

// Prints what a model finds in a photo: predict MODEL WIDTH HEIGHT < PHOTO.rgba. docs/c.md says how to build it.

#include <stdio.h>
#include <stdlib.h>

#include "glownet.h"

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: predict MODEL WIDTH HEIGHT < PHOTO.rgba\n", stderr);
        return 2;
    }
    GlownetFrame photo = {.width = atoi(argv[2]), .height = atoi(argv[3])};
    void *pixels = calloc(photo.height, (size_t)4 * photo.width);
    photo.data = pixels;
    photo.bytes = pixels ? fread(pixels, 1, (size_t)4 * photo.width * photo.height, stdin) : 0;

    GlownetDevice *device;
    GlownetPredictor *predictor;
    const GlownetPrediction *found;
    if (glownet_device_headless(&device) || glownet_predictor_open(device, argv[1], NULL, &predictor)
        || glownet_predictor_predict(predictor, &(GlownetSource){.frame = &photo}, &found)) {
        fprintf(stderr, "error: %s\n", glownet_last_error());
        return 1;
    }
    for (size_t i = 0; i < found->object_count; i++) {
        const GlownetObject *object = &found->objects[i];
        const float *box = object->bounds;
        printf("%s %.2f at %.0f %.0f %.0f %.0f\n", object->label.text, object->score, box[0], box[1], box[2], box[3]);
    }
    glownet_predictor_free(predictor);
    glownet_device_free(device);
    free(pixels);
}

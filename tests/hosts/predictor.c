// A predictor's options, video, drawing and refusals, on the files of predictor_cases.py.

#include "cases.h"
#include "watch.h"

static GlownetImage image;
static GlownetFrame frame;
static const GlownetSource texture = {.image = &image}, in_memory = {.frame = &frame};
static const GlownetPaint over_green = {.kind = GLOWNET_PAINT_KIND_CUTOUT_OVER_COLOUR, .backdrop = {0, 1, 0}};

static GlownetPredictOptions defaults(void) {
    GlownetPredictOptions settings = glownet_predict_options();
    settings.network = options;
    return settings;
}

static GlownetStatus try_open(const char *name, GlownetPredictOptions settings, GlownetPredictor **predictor) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return glownet_predictor_open(device, path, &settings, predictor);
}

static GlownetPredictor *opened(const char *name, GlownetPredictOptions settings, GlownetTask task, bool has_mask) {
    GlownetPredictor *predictor;
    uint32_t own_task;
    bool own_has_mask;
    OK(try_open(name, settings, &predictor));
    OK(glownet_predictor_task(predictor, &own_task));
    OK(glownet_predictor_has_mask(predictor, &own_has_mask));
    assert(own_task == task && own_has_mask == has_mask);
    return predictor;
}

static const GlownetPrediction *predict(GlownetPredictor *predictor, const GlownetSource *source) {
    const GlownetPrediction *found;
    OK(glownet_predictor_predict(predictor, source, &found));
    assert(found->width == WIDTH && found->height == HEIGHT);
    return found;
}

static bool is_busy(const GlownetPredictor *predictor) {
    bool is_busy;
    OK(glownet_predictor_is_busy(predictor, &is_busy));
    return is_busy;
}

static void expect_scores(const char *name, const GlownetPrediction *found) {
    assert(found->class_count == 3 && !found->objects && !found->mask.values);
    float scores[] = {found->classes[0].score, found->classes[1].score, found->classes[2].score};
    expect_floats(name, scores, sizeof scores, 5 * EXACT);
}

#define IS_LABEL(label, literal) ((label).bytes == sizeof literal - 1 && !memcmp((label).text, literal, sizeof literal))

static void from_bytes(void) {
    File model = load("classifier/model", "onnx"), config = load("classifier/config", "json");
    File preprocessor = load("classifier/preprocessor_config", "json");
    GlownetFile files[] = {{"config.json", config.data, config.bytes},
                           {"preprocessor_config.json", preprocessor.data, preprocessor.bytes}};
    GlownetPredictOptions settings = defaults();
    GlownetPredictor *predictor;
    OK(glownet_predictor_from_bytes(device, model.data, model.bytes, files, 2, &settings, &predictor));
    memset(config.data, 0, config.bytes);

    const GlownetLabel *labels;
    size_t count;
    OK(glownet_predictor_labels(predictor, &labels, &count));
    assert(count == 3 && IS_LABEL(labels[0], "nul\0inside") && IS_LABEL(labels[1], "\u732b \U0001f408"));
    expect_scores("scores", predict(predictor, &texture));
    expect_scores("scores", predict(predictor, &in_memory));
    OK(glownet_predictor_free(predictor));
}

static void class_options(void) {
    GlownetPredictOptions settings = defaults();
    settings.fit = GLOWNET_FIT_COVER;
    settings.labels = (const char *[]){"red", "green", "blue"};
    settings.label_count = 3;
    GlownetPredictor *predictor = opened("classifier", settings, GLOWNET_TASK_CLASSIFY, false);
    const GlownetPrediction *found = predict(predictor, &texture);
    expect_scores("scores-of-middle", found);
    assert(IS_LABEL(found->classes[2].label, "blue"));
    OK(glownet_predictor_free(predictor));

    settings.top = 2;
    predictor = opened("classifier", settings, GLOWNET_TASK_CLASSIFY, false);
    assert(predict(predictor, &texture)->class_count == 2);
    OK(glownet_predictor_free(predictor));
}

static void object_options(void) {
    GlownetPredictOptions few = defaults(), sure = defaults();
    few.max_objects = 1;
    sure.min_score = 0.7f;
    sure.has_min_score = true;
    for (int i = 0; i < 2; i++) {
        GlownetPredictor *predictor = opened("pose.onnx", i ? few : sure, GLOWNET_TASK_DETECT, false);
        const GlownetPrediction *found = predict(predictor, &texture);
        assert(found->object_count == 1 && IS_LABEL(found->objects[0].label, "dog") && found->objects[0].track == 0);
        OK(glownet_predictor_free(predictor));
    }
    GlownetPredictOptions settings = defaults();
    OK(glownet_predictor_free(opened("pose.task", settings, GLOWNET_TASK_POSE, true)));
    settings.details = false;
    OK(glownet_predictor_free(opened("pose.task", settings, GLOWNET_TASK_POSE, false)));
}

static void expect_mask(const char *name, GlownetTask task, float scale, GlownetMaskKind kind) {
    GlownetPredictOptions settings = defaults();
    settings.task = task;
    settings.encoding.scale = scale;
    GlownetPredictor *predictor = opened("brightest.onnx", settings, task, true);
    GlownetMask mask = predict(predictor, &texture)->mask;
    assert(mask.kind == kind);
    expect_floats(name, mask.values, sizeof(float) * WIDTH * HEIGHT, scale * EXACT);
    OK(glownet_predictor_free(predictor));
}

static void cutout(void) {
    GlownetPredictOptions settings = defaults();
    settings.task = GLOWNET_TASK_SEGMENT;
    settings.encoding.scale = 1;
    settings.reads_mask = false;
    GlownetPredictor *predictor = opened("brightest.onnx", settings, GLOWNET_TASK_SEGMENT, true);
    GlownetImage target = float_target(WIDTH, HEIGHT), later = float_target(WIDTH, HEIGHT);
    target.paint = later.paint = over_green;
    assert(predict(predictor, &texture)->mask.kind == GLOWNET_MASK_KIND_NONE);
    int before = read_backs;
    OK(glownet_predictor_draw(predictor, &texture, &target));
    assert(read_backs == before);
    expect_drawn("over-green", &target, ONE_LEVEL);
    for (bool has_drawn = false; !has_drawn;) {
        OK(glownet_predictor_try_draw(predictor, &in_memory, &later, &has_drawn));
    }
    expect_drawn("over-green", &later, ONE_LEVEL);

    GlownetFrame picture = frame;
    OK(glownet_predictor_draw_frame(predictor, &picture, &over_green, &picture));
    float colours[4 * WIDTH * HEIGHT];
    assert(picture.width == WIDTH && picture.bytes == 4 * WIDTH * HEIGHT);
    for (size_t i = 0; i < picture.bytes; i++) {
        colours[i] = ((const uint8_t *)picture.data)[i] / 255.0f;
    }
    expect_floats("over-green", colours, sizeof colours, ONE_LEVEL);
    OK(glownet_predictor_free(predictor));
}

static void video(void) {
    GlownetPredictor *predictor = opened("pose.onnx", defaults(), GLOWNET_TASK_DETECT, false);
    const GlownetPrediction *found;
    OK(glownet_predictor_track(predictor, &texture, 0, &found));
    assert(found->objects[0].track == 1 && found->objects[1].track == 2);

    OK(glownet_predictor_begin(predictor, &texture, &(double){33.3}));
    for (found = NULL; !found;) {
        assert(is_busy(predictor));
        OK(glownet_predictor_poll(predictor, &found));
    }
    assert(!is_busy(predictor) && found->objects[1].track == 2);
    GlownetFrame picture;
    OK(glownet_predictor_draw_frame(predictor, &frame, NULL, &picture));
    assert(picture.bytes == frame.bytes && memcmp(picture.data, frame.data, frame.bytes) != 0);

    OK(glownet_predictor_begin(predictor, &in_memory, NULL));
    OK(glownet_predictor_wait(predictor, &found));
    assert(found->object_count == 2 && found->objects[0].track == 0);

    OK(glownet_predictor_begin(predictor, &texture, NULL));
    OK(glownet_predictor_reset(predictor));
    FAILS(glownet_predictor_poll(predictor, &found), INVALID_INPUT, "no prediction has begun");
    assert(!found);
    // A predictor can be freed in the middle of a prediction.
    OK(glownet_predictor_begin(predictor, &texture, NULL));
    OK(glownet_predictor_free(predictor));
}

static void refusals(void) {
    GlownetPredictor *predictor;
    GlownetPredictOptions settings = defaults();
    FAILS(try_open("missing.task", settings, &predictor), IO, "missing.task");
    FAILS(try_open("brightest.onnx", settings, &predictor), INVALID_INPUT, "`task`");
    assert(!predictor);
    settings.task = 99;
    FAILS(try_open("pose.onnx", settings, &predictor), INVALID_INPUT, "task 99");
    settings = defaults();
    settings.label_count = 2;
    FAILS(try_open("pose.onnx", settings, &predictor), INVALID_INPUT, "labels is null");

    predictor = opened("pose.onnx", defaults(), GLOWNET_TASK_DETECT, false);
    const GlownetPrediction *found;
    FAILS(glownet_predictor_predict(predictor, &(GlownetSource){0}, &found), INVALID_INPUT, "exactly one");
    FAILS(glownet_predictor_predict(predictor, &(GlownetSource){&image, &frame}, &found), INVALID_INPUT, "exactly one");
    FAILS(glownet_predictor_predict(predictor, &texture, NULL), INVALID_INPUT, "null");
    FAILS(glownet_predictor_predict(NULL, &texture, &found), INVALID_INPUT, "predictor is null");
    FAILS(glownet_predictor_track(predictor, &texture, -1, &found), INVALID_INPUT, "time");
    FAILS(glownet_predictor_track(predictor, &texture, NAN, &found), INVALID_INPUT, "time");
    FAILS(glownet_predictor_draw(predictor, &texture, NULL), INVALID_INPUT, "target is null");
    OK(glownet_predictor_free(predictor));
}

int main(int argc, char **argv) {
    start(argc, argv);
    File pixels = load("scene", "u8");
    image = source_of("scene");
    frame = (GlownetFrame){.width = WIDTH, .height = HEIGHT, .data = pixels.data, .bytes = pixels.bytes};
    from_bytes();
    class_options();
    object_options();
    expect_mask("brightest", GLOWNET_TASK_SEGMENT, 1, GLOWNET_MASK_KIND_FOREGROUND);
    expect_mask("brightest-bytes", GLOWNET_TASK_DEPTH, 255, GLOWNET_MASK_KIND_DEPTH);
    cutout();
    video();
    refusals();
    OK(glownet_device_free(device));
    puts("predictors in C: as expected");
}

import glownet.Device;
import glownet.Encoding;
import glownet.Fit;
import glownet.Frame;
import glownet.Glownet.Image;
import glownet.Paint;
import glownet.PredictOptions;
import glownet.Prediction;
import glownet.Prediction.MaskKind;
import glownet.Predictor;
import glownet.Task;
import java.io.File;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** A predictor's options, video, drawing and refusals, on the files of predictor_cases.py. */
final class Predictors {
    private static final int WIDTH = Cases.WIDTH, HEIGHT = Cases.HEIGHT;
    private static final String[] LABELS = {"nul\0inside", "\u732b \ud83d\udc08", "plain"};

    private static Image texture;
    private static Frame frame;

    private Predictors() {}

    static void check() {
        texture = Cases.source("scene");
        frame = Frame.rgba(WIDTH, HEIGHT, Cases.load("scene.u8"));
        fromBytes();
        classOptions();
        objectOptions();
        expectMask("brightest", Task.SEGMENT, 1, MaskKind.FOREGROUND);
        expectMask("brightest-bytes", Task.DEPTH, 255, MaskKind.DEPTH);
        cutout();
        video();
        refusals();
    }

    private static PredictOptions defaults() {
        return new PredictOptions().network(Cases.options());
    }

    private static Predictor open(String name, PredictOptions options, Task task, boolean hasMask) {
        Predictor predictor = Predictor.open(new File(Cases.folder, name), options);
        Expect.that(predictor.task() == task && predictor.hasMask() == hasMask, name + " to have the task " + task);
        return predictor;
    }

    private static void expectScores(String name, Prediction found) {
        Expect.that(found.classes.length == 3 && found.objects.length == 0 && found.mask == null, "only three classes");
        float[] scores = {found.classes[0].score, found.classes[1].score, found.classes[2].score};
        Cases.expectFloats(name, FloatBuffer.wrap(scores), 5 * Cases.EXACT);
    }

    private static void fromBytes() {
        Map<String, byte[]> files = new HashMap<>();
        for (String name : new String[] {"config.json", "preprocessor_config.json"}) {
            files.put(name, Cases.file("classifier/" + name));
        }
        try (Device device = new Device();
                Predictor predictor = new Predictor(device, Cases.file("classifier/model.onnx"), files, defaults())) {
            Expect.that(Arrays.equals(predictor.labels(), LABELS), "the labels of config.json");
            expectScores("scores", predictor.predict(texture));
            expectScores("scores", predictor.predict(frame));
        }
    }

    private static void classOptions() {
        PredictOptions options = defaults().fit(Fit.COVER).labels(LABELS[2], LABELS[0], LABELS[1]);
        try (Predictor predictor = open("classifier", options, Task.CLASSIFY, false)) {
            Prediction found = predictor.predict(texture);
            expectScores("scores-of-middle", found);
            Expect.that(found.classes[1].label.equals(LABELS[0]) && found.classes[2].label.equals(LABELS[1]), "labels");
        }
        try (Predictor predictor = open("classifier", options.top(2), Task.CLASSIFY, false)) {
            Expect.that(predictor.predict(texture).classes.length == 2, "two classes");
        }
    }

    private static void objectOptions() {
        for (PredictOptions options : new PredictOptions[] {defaults().maxObjects(1), defaults().minScore(0.7f)}) {
            try (Predictor predictor = new Predictor(Cases.file("pose.onnx"), options)) {
                Prediction found = predictor.predict(texture);
                Expect.that(found.objects.length == 1 && found.objects[0].label.equals("dog"), "the better object");
            }
        }
        open("pose.task", defaults(), Task.POSE, true).close();
        open("pose.task", defaults().details(false), Task.POSE, false).close();
    }

    private static void expectMask(String name, Task task, float scale, MaskKind kind) {
        PredictOptions options = defaults().task(task).encoding(Encoding.unit().scale(scale));
        try (Predictor predictor = open("brightest.onnx", options, task, true)) {
            Prediction.Mask mask = predictor.predict(texture).mask;
            Expect.that(mask.kind == kind, "a mask of the kind " + kind);
            Cases.expectFloats(name, FloatBuffer.wrap(mask.values), scale * Cases.EXACT);
        }
    }

    private static void cutout() {
        PredictOptions options = defaults().task(Task.SEGMENT).encoding(Encoding.unit()).readsMask(false);
        Paint overGreen = Paint.cutoutOverColour(0, 1, 0);
        try (Predictor predictor = open("brightest.onnx", options, Task.SEGMENT, true)) {
            Cases.Canvas target = new Cases.Canvas(WIDTH, HEIGHT), later = new Cases.Canvas(WIDTH, HEIGHT);
            Expect.that(predictor.predict(texture).mask == null, "the mask to stay on the GPU");
            int before = Host.readBacks();
            predictor.draw(texture, target.image.paint(overGreen));
            Expect.that(Host.readBacks() == before, "drawing to read nothing back");
            target.expect("over-green", Cases.ONE_LEVEL);
            while (!predictor.tryDraw(frame, later.image.paint(overGreen))) {
                Thread.yield();
            }
            later.expect("over-green", Cases.ONE_LEVEL);

            Frame picture = predictor.drawFrame(frame, overGreen);
            float[] colours = new float[picture.bytes.remaining()];
            for (int i = 0; i < colours.length; i++) {
                colours[i] = (picture.bytes.get(i) & 255) / 255f;
            }
            Cases.expectFloats("over-green", FloatBuffer.wrap(colours), Cases.ONE_LEVEL);
        }
    }

    private static void video() {
        try (Predictor predictor = open("pose.onnx", defaults(), Task.DETECT, false)) {
            Prediction first = predictor.track(texture, 0), found = null;
            predictor.begin(texture, 33.3);
            while (found == null) {
                Expect.that(predictor.isBusy(), "to be busy until the results are taken");
                found = predictor.poll();
            }
            Expect.that(first.objects[1].track == 2 && found.objects[1].track == 2, "an object to keep its track");
            Expect.that(!predictor.isBusy(), "to be idle");
            Expect.that(!predictor.drawFrame(frame).bytes.equals(frame.bytes), "boxes to be drawn");

            predictor.begin(frame);
            Expect.that(predictor.await().objects[0].track == 0, "no track in a photo");

            predictor.begin(texture);
            predictor.reset();
            Expect.refusal("no prediction has begun", predictor::poll);
        }
    }

    private static void refusals() {
        Expect.refusal("missing.task", () -> Predictor.open(new File(Cases.folder, "missing.task")));
        byte[] model = Cases.file("pose.onnx");
        Expect.refusal("`task`", () -> new Predictor(Cases.file("brightest.onnx")));
        Expect.refusal("0..1", () -> new Predictor(model, defaults().minScore(Float.NaN)));
        PredictOptions resizing = defaults().network(Cases.options().resizeInput("picture", 1, 3, 8, 8));
        Expect.refusal("resize", () -> new Predictor(model, resizing));
        Expect.fails(IllegalArgumentException.class, "positive", () -> defaults().top(0));
        Expect.fails(NullPointerException.class, "label", () -> defaults().labels("cat", null));

        Predictor predictor = new Predictor(model);
        Expect.refusal("time", () -> predictor.track(frame, -1));
        Expect.refusal("framebuffer", () -> predictor.predict(Image.framebuffer(0, WIDTH, HEIGHT)));
        Expect.fails(NullPointerException.class, "source", () -> predictor.predict((Frame) null));
        predictor.close();
        Expect.fails(IllegalStateException.class, "predictor is closed", () -> predictor.predict(frame));
    }
}

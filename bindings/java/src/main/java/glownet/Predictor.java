package glownet;

import glownet.Glownet.Image;
import java.io.File;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A model that gives answers: classes, boxes, masks or landmarks. Its file says which, and how to prepare a picture. By
 * default it runs on the current EGL context, which must then be current for every call.
 *
 * <p>A source is a {@link Frame} or an {@link Image}. An image's crop, if it has one, is the region that is searched.
 * Its fit, fill, filter and encoding are replaced by those that the model wants.
 */
public final class Predictor implements AutoCloseable {
    private final Handle handle;

    /** Loads the bytes of an ONNX or .tflite file, or of a MediaPipe .task bundle, on the current EGL context. */
    public Predictor(byte[] model) {
        this(model, new PredictOptions());
    }

    public Predictor(byte[] model, PredictOptions options) {
        try (Device device = new Device()) {
            handle = load(device, model, Collections.emptyMap(), options);
        }
    }

    public Predictor(Device device, byte[] model, PredictOptions options) {
        this(device, model, Collections.emptyMap(), options);
    }

    /** The same with the files that go with a model, by name: config.json, preprocessor_config.json or weights. */
    public Predictor(Device device, byte[] model, Map<String, byte[]> files, PredictOptions options) {
        handle = load(device, model, files, options);
    }

    private Predictor(Handle handle) {
        this.handle = handle;
    }

    /** Opens an ONNX or .tflite file, a MediaPipe .task bundle, or a folder of Hugging Face's or timm's. */
    public static Predictor open(File model) {
        return open(model, new PredictOptions());
    }

    public static Predictor open(File model, PredictOptions options) {
        try (Device device = new Device()) {
            return open(device, model, options);
        }
    }

    public static Predictor open(Device device, File model, PredictOptions options) {
        String path = Objects.requireNonNull(model, "model").getPath();
        Objects.requireNonNull(options, "options");
        return new Predictor(device.handle.derive("predictor", own -> Native.openPredictor(own, path, options)));
    }

    private static Handle load(Device device, byte[] model, Map<String, byte[]> files, PredictOptions options) {
        Objects.requireNonNull(model, "model");
        Objects.requireNonNull(options, "options");
        List<NamedFile> list = new ArrayList<>();
        for (Map.Entry<String, byte[]> file : files.entrySet()) {
            list.add(new NamedFile(file.getKey(), file.getValue()));
        }
        NamedFile[] named = list.toArray(new NamedFile[0]);
        return device.handle.derive("predictor", own -> Native.newPredictor(own, model, named, options));
    }

    /** What the model finds. */
    public Task task() {
        return Task.valueOf(handle.call(Native::task));
    }

    /** The labels of the model's classes. There are none if neither the file nor the options have any. */
    public String[] labels() {
        return handle.call(Native::labels);
    }

    /** Whether the model gives a mask, or a map of depth. */
    public boolean hasMask() {
        return handle.call(Native::hasMask);
    }

    /** Looks at a photo, and waits for the results. They depend on no earlier picture. */
    public Prediction predict(Image source) {
        return handle.call(predictor -> Native.predict(predictor, required(source)));
    }

    public Prediction predict(Frame source) {
        return handle.call(predictor -> Native.predict(predictor, required(source)));
    }

    /**
     * Looks at the frame of a video that has this time, and waits for the results. Objects keep their tracks, points
     * are smoothed, and landmarks are followed without the detector. A time before the last one, or a frame of another
     * size, starts a new video.
     */
    public Prediction track(Image source, double milliseconds) {
        return handle.call(predictor -> Native.track(predictor, required(source), milliseconds));
    }

    public Prediction track(Frame source, double milliseconds) {
        return handle.call(predictor -> Native.track(predictor, required(source), milliseconds));
    }

    /**
     * Starts {@code predict}, and does not wait. A prediction that is under way is abandoned. The texture must stay
     * alive until the results have come. An object that is new may be measured on what it holds at a later poll.
     */
    public void begin(Image source) {
        handle.run(predictor -> Native.beginPrediction(predictor, required(source), false, 0));
    }

    public void begin(Frame source) {
        handle.run(predictor -> Native.beginPrediction(predictor, required(source), false, 0));
    }

    /** Starts {@code track} in the same way. */
    public void begin(Image source, double milliseconds) {
        handle.run(predictor -> Native.beginPrediction(predictor, required(source), true, milliseconds));
    }

    public void begin(Frame source, double milliseconds) {
        handle.run(predictor -> Native.beginPrediction(predictor, required(source), true, milliseconds));
    }

    /**
     * Goes on with the prediction as far as the GPU has come, and never waits for it.
     *
     * @return the results, or null until they are there
     * @throws GlownetException if no prediction is under way
     */
    public Prediction poll() {
        return handle.call(Native::pollPrediction);
    }

    /** Waits for the results of the prediction that has begun. */
    public Prediction await() {
        return handle.call(Native::awaitPrediction);
    }

    /** Whether a prediction has begun, and its results have not been taken. */
    public boolean isBusy() {
        return handle.call(Native::isBusy);
    }

    /** Ends all tracks, as at a cut in a video, and abandons a prediction that is under way. */
    public void reset() {
        handle.run(Native::reset);
    }

    /**
     * Draws a source to a target with the latest results over it: boxes, labels, skeletons, a face's mesh and the mask.
     * Nothing is read back. A target with a paint of its own shows the mask alone in that way, so a cutout removes or
     * blurs the background. The source can be a later frame than the results are for, and a prediction can be under way.
     */
    public void draw(Image source, Image target) {
        handle.run(predictor -> Native.draw(predictor, required(source), Objects.requireNonNull(target, "target")));
    }

    public void draw(Frame source, Image target) {
        handle.run(predictor -> Native.draw(predictor, required(source), Objects.requireNonNull(target, "target")));
    }

    /** {@code draw}, unless that would wait for the shader compiler. It returns whether it has drawn. */
    public boolean tryDraw(Image source, Image target) {
        Objects.requireNonNull(target, "target");
        return handle.call(predictor -> Native.tryDraw(predictor, required(source), target));
    }

    public boolean tryDraw(Frame source, Image target) {
        Objects.requireNonNull(target, "target");
        return handle.call(predictor -> Native.tryDraw(predictor, required(source), target));
    }

    /** {@code draw} into a new frame of the source's size and format. */
    public Frame drawFrame(Frame source) {
        return drawFrame(source, Paint.colours());
    }

    /** The same with a paint, such as a cutout. Its channel and range are not used. */
    public Frame drawFrame(Frame source, Paint paint) {
        Objects.requireNonNull(paint, "paint");
        return handle.call(predictor -> Native.drawFrame(predictor, required(source), paint));
    }

    /** As {@link Glownet#markLost}. */
    public void markLost() {
        handle.run(Native::markLost);
    }

    /** As {@link Glownet#close}. */
    @Override
    public void close() {
        handle.close();
    }

    private static <T> T required(T source) {
        return Objects.requireNonNull(source, "source");
    }

    static final class NamedFile {
        final String name;
        final byte[] bytes;

        NamedFile(String name, byte[] bytes) {
            this.name = Objects.requireNonNull(name, "a file's name");
            this.bytes = Objects.requireNonNull(bytes, "a file's bytes");
        }
    }
}

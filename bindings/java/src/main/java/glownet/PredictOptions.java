package glownet;

import java.util.Objects;

/**
 * The settings of a {@link Predictor}. The model's file decides whatever they leave unset. Each setter changes these
 * options and returns them.
 */
public final class PredictOptions {
    // Each of these is null, false or 0 until it is set, which leaves the native library's default in place.
    private Glownet.Options network;
    private boolean hasMinScore;
    private float minScore;
    private int maxObjects, top;
    private String[] labels;
    private Encoding encoding;
    private Fit fit;
    private Task task;
    private Boolean details, readsMask;

    public PredictOptions() {}

    /** How its networks run. A predictor refuses {@code resizeInput} and {@code keepTensors}. */
    public PredictOptions network(Glownet.Options network) {
        this.network = Objects.requireNonNull(network, "network");
        return this;
    }

    /** The least score of a result, in 0..1. */
    public PredictOptions minScore(float minScore) {
        this.minScore = minScore;
        hasMinScore = true;
        return this;
    }

    /** The most objects in a prediction. */
    public PredictOptions maxObjects(int count) {
        Recipe.requirePositive(count, "the number of objects");
        maxObjects = count;
        return this;
    }

    /** How many classes a classifier gives. */
    public PredictOptions top(int count) {
        Recipe.requirePositive(count, "the number of classes");
        top = count;
        return this;
    }

    /** A label for each class, in place of the file's own. They are copied. */
    public PredictOptions labels(String... labels) {
        String[] copy = labels.clone();
        for (String label : copy) {
            Objects.requireNonNull(label, "label");
        }
        this.labels = copy;
        return this;
    }

    /**
     * How the model wants its colours, if its file does not say. For a quantised model these are the real numbers, and
     * not the integers that stand for them. It is copied.
     */
    public PredictOptions encoding(Encoding encoding) {
        this.encoding = encoding.copy();
        return this;
    }

    /** How a picture is fitted to the model, in place of the way that its makers do it. */
    public PredictOptions fit(Fit fit) {
        this.fit = Objects.requireNonNull(fit, "fit");
        return this;
    }

    /** What the model does, if its file does not say. */
    public PredictOptions task(Task task) {
        this.task = Objects.requireNonNull(task, "task");
        return this;
    }

    /** Whether a bundle also gives blendshapes, the face's matrix, gestures and the person's mask, as by default. */
    public PredictOptions details(boolean details) {
        this.details = details;
        return this;
    }

    /** Whether a mask is read back into {@link Prediction#mask}, as by default. Drawing a mask does not need that. */
    public PredictOptions readsMask(boolean readsMask) {
        this.readsMask = readsMask;
        return this;
    }
}

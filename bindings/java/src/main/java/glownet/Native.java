package glownet;

import java.nio.ByteBuffer;

/**
 * The functions of src/main/rust, which reads this package's fields and enum constants by name. Each handle is passed
 * as the address in a {@link Handle}, which may be used only inside that handle's {@code call}.
 */
final class Native {
    static {
        System.loadLibrary("glownet");
    }

    private Native() {}

    static native String version();

    static native void setLog(String level, Logging receiver);

    static native long newDevice();

    static native long newHeadlessDevice();

    static native void selfTest(long device);

    static native void setStateSaving(long device, boolean saves);

    static native void markLost(long any);

    static native void free(long any);

    static native long newNetwork(long device, byte[] model, Glownet.Options options);

    static native long openNetwork(long device, String path, Glownet.Options options);

    static native float[] quantised(Encoding real, float scale, int zeroPoint);

    static native Port[] ports(long network, boolean outputs);

    static native void carry(long network, String output, String input, Glownet.Tensor start);

    static native void fix(long network, String input, Glownet.Tensor value);

    static native void reset(long any);

    static native boolean prepare(long network, Run.Lists run);

    static native void begin(long network, Run.Lists run);

    static native void submit(long network, Run.Lists run);

    static native int tune(long network, long milliseconds, Run.Lists run);

    static native int step(long network, int passes);

    static native boolean poll(long network);

    static native void await(long network);

    static native Glownet.Tensor[] outputs(long network);

    static native Glownet.Tensor readFloats(long network, String output);

    static native Glownet.Tensor readBytes(long network, String output, ByteBuffer into);

    static native Mapping mapping(long network);

    static native int[] drawnSize(long network, String output);

    static native long newProcessor(long network, Recipe recipe);

    static native Processor.Plan plan(long processor, Frame frame);

    static native Frame apply(long processor, Frame frame, Processor.Listener listener);

    static native void send(long processor, Frame frame);

    static native Frame receive(long processor);

    static native String rangeWarning(long processor);

    static native int tuneFrame(long processor, long milliseconds, Frame frame);

    static native long newPredictor(long device, byte[] model, Predictor.NamedFile[] files, PredictOptions options);

    static native long openPredictor(long device, String path, PredictOptions options);

    static native String task(long predictor);

    static native String[] labels(long predictor);

    static native boolean hasMask(long predictor);

    /** Here and below, a source is a {@link Frame} or a {@link Glownet.Image}. */
    static native Prediction predict(long predictor, Object source);

    static native Prediction track(long predictor, Object source, double milliseconds);

    static native void beginPrediction(long predictor, Object source, boolean hasTime, double milliseconds);

    static native Prediction pollPrediction(long predictor);

    static native Prediction awaitPrediction(long predictor);

    static native boolean isBusy(long predictor);

    static native void draw(long predictor, Object source, Glownet.Image target);

    static native boolean tryDraw(long predictor, Object source, Glownet.Image target);

    static native Frame drawFrame(long predictor, Frame frame, Paint paint);
}

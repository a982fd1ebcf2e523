import glownet.Device;
import glownet.Frame;
import glownet.Glownet;
import glownet.PredictOptions;
import glownet.Prediction;
import glownet.Prediction.Category;
import glownet.Prediction.Detection;
import glownet.Predictor;
import java.io.File;
import java.util.Arrays;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Prints every field of a prediction as JSON, for predictions.py. Its arguments are those of describe.c. */
public final class Describe {
    public static void main(String[] arguments) {
        Cases.folder = "";
        Frame photo = Frame.rgba(Integer.parseInt(arguments[3]), Integer.parseInt(arguments[4]), Cases.load(arguments[2]));
        Glownet.Options network = new Glownet.Options().fragmentShaders(arguments[0].equals("fragment"));
        try (Device device = Device.headless();
                Predictor predictor = Predictor.open(device, new File(arguments[1]), new PredictOptions().network(network))) {
            System.out.println(prediction(predictor.predict(photo)));
        }
    }

    /** From each name followed by its value. */
    private static String object(Object... fields) {
        StringBuilder text = new StringBuilder("{");
        for (int i = 0; i < fields.length; i += 2) {
            text.append(i == 0 ? "\"" : ",\"").append(fields[i]).append("\":").append(fields[i + 1]);
        }
        return text + "}";
    }

    private static <T> String list(T[] elements, Function<T, String> describe) {
        return Arrays.stream(elements).map(describe).collect(Collectors.joining(",", "[", "]"));
    }

    private static String quoted(String text) {
        return text.chars().mapToObj(unit -> String.format("\\u%04x", unit)).collect(Collectors.joining("", "\"", "\""));
    }

    private static String category(Category own) {
        return own == null ? null : object("index", own.index, "label", quoted(own.label), "score", own.score);
    }

    private static String rectangle(float[] own) {
        return own == null ? null : object("centre", Arrays.toString(Arrays.copyOfRange(own, 0, 2)),
                "size", Arrays.toString(Arrays.copyOfRange(own, 2, 4)), "angle", own[4]);
    }

    private static String detection(Detection own) {
        return object("index", own.index, "label", quoted(own.label), "score", own.score,
                "box", Arrays.toString(own.bounds), "rotated", rectangle(own.rotated),
                "points", Arrays.deepToString(own.points), "visibility", Arrays.toString(own.visibility),
                "world_points", Arrays.deepToString(own.worldPoints), "handedness", category(own.handedness),
                "gesture", category(own.gesture), "blendshapes", list(own.blendshapes, Describe::category),
                "matrix", Arrays.toString(own.matrix), "track", own.track == 0 ? null : own.track);
    }

    private static String mask(Prediction.Mask own) {
        return own == null ? null
                : object("kind", quoted(own.kind.name().toLowerCase(Locale.ROOT)), "values", Arrays.toString(own.values));
    }

    private static String prediction(Prediction own) {
        return object("width", own.width, "height", own.height, "classes", list(own.classes, Describe::category),
                "objects", list(own.objects, Describe::detection), "mask", mask(own.mask));
    }
}

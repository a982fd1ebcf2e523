import glownet.Device;
import glownet.Encoding;
import glownet.Fit;
import glownet.Frame;
import glownet.FrameSource;
import glownet.Glownet;
import glownet.Logging;
import glownet.Run;
import java.io.File;
import java.nio.FloatBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A program with no context and no textures, on the files of cases.py: Headless FOLDER. */
public final class Headless {
    private static Device device;

    public static void main(String[] arguments) {
        Cases.folder = arguments[0];
        device = Device.headless();
        frames();
        files();
        logging();
        threads();
        device.close();
        System.out.println("a headless device in Java: as expected");
    }

    private static Glownet open(String name, Glownet.Options options) {
        return Glownet.open(device, new File(Cases.folder, name + ".onnx"), options);
    }

    private static Glownet open(String name) {
        return open(name, new Glownet.Options());
    }

    private static FrameSource photo() {
        return new FrameSource(Frame.rgba(Cases.WIDTH, Cases.HEIGHT, Cases.load("photo.u8")));
    }

    private static void expectOutput(String name, Glownet network, FrameSource source, float tolerance) {
        Cases.expectFloats(name, FloatBuffer.wrap(network.run(source)[0].data), tolerance);
    }

    private static void frames() {
        try (Glownet square = open("square"); Glownet same = open("same")) {
            expectOutput("contained-planes", square, photo().fit(Fit.CONTAIN).fill(0.25f, 0.5f, 1), Cases.ONE_LEVEL);
            expectOutput("cropped-planes", square, photo().crop(6, 4, 8, 8, (float) Math.PI / 2), Cases.ONE_LEVEL);
            float[] point = square.mapping().toSource(1, 3);
            Expect.that(Math.hypot(point[0] - 7, point[1] - 1) < Cases.EXACT, "the point in the frame");

            FrameSource normalised = photo().encoding(Encoding.imagenet().channels(Glownet.Channels.BGR));
            same.submit(new Run().input("image", normalised).keep("copy"));
            Cases.expectFloats("imagenet-bgr", FloatBuffer.wrap(same.read("copy").data), Cases.EXACT);
            Expect.refusal("bytes", () -> same.run(new FrameSource(Frame.rgba(2, 2, Cases.direct(15)))));
        }
    }

    private static void files() {
        try (Glownet upscaler = open("upscaler-external")) {
            expectOutput("upscaled-planes", upscaler, photo(), Cases.EXACT);
        }
        Expect.refusal("", () -> new Glownet(device, Cases.file("upscaler-external.onnx"), new Glownet.Options()));
        Expect.refusal("absent.onnx", () -> open("absent"));
    }

    /** Each new network logs its plan. This one also warns that it cannot make its cache folder inside a file. */
    private static void runWithUnwritableCache() {
        try (Glownet network = open("upscaler", new Glownet.Options().cacheFolder(Cases.folder + "/same.onnx/cache"))) {
            expectOutput("upscaled-planes", network, photo(), Cases.EXACT);
        }
    }

    private static void logging() {
        List<String> heard = new ArrayList<>();
        Logging.setListener(Logging.Level.DEBUG, (level, message) -> heard.add(level + " " + message));
        runWithUnwritableCache();
        Expect.that(heard.stream().anyMatch(line -> line.matches("DEBUG .*plan.*")), "a plan in " + heard);

        heard.clear();
        Logging.setListener(Logging.Level.WARNING, (level, message) -> {
            heard.add(level + " " + message);
            throw new IllegalStateException("this must not end the run");
        });
        runWithUnwritableCache();
        boolean onlyWarnings = heard.stream().allMatch(line -> line.matches("WARNING .*cache.*"));
        Expect.that(!heard.isEmpty() && onlyWarnings, "only the cache's warning in " + heard);

        heard.clear();
        Logging.removeListener();
        runWithUnwritableCache();
        Expect.that(heard.isEmpty(), "no message without a listener");
    }

    private static void threads() {
        try (Glownet upscaler = open("upscaler")) {
            CompletableFuture.runAsync(() -> Expect.refusal("thread", () -> upscaler.run(photo()))).join();
            // Another context displaces the device's, which then makes its own current again.
            Host.makeContext();
            expectOutput("upscaled-planes", upscaler, photo(), Cases.EXACT);
        }
    }
}

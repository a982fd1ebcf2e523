import glownet.Encoding;
import glownet.Filter;
import glownet.Fit;
import glownet.Glownet;
import glownet.Glownet.Image;
import glownet.Mapping;
import glownet.Paint;
import glownet.Yuv;
import java.nio.FloatBuffer;
import java.util.Locale;

/** Fits, crops, planes and paints from Java. The models change nothing, so a target shows what they were given. */
final class Images {
    private static final int WIDTH = Cases.WIDTH, HEIGHT = Cases.HEIGHT, GREEN = 1;

    static void check() {
        try (Glownet square = Cases.network("square"); Glownet same = Cases.network("same")) {
            fits(square);
            filters(same);
            sources(same);
            srgb(same);
            paints(same);
        }
    }

    private static Image photo() {
        return Cases.source("photo");
    }

    private static void srgb(Glownet same) {
        Image source = Image.texture(Host.makeSrgbTexture(WIDTH, HEIGHT, Cases.load("photo.u8")), WIDTH, HEIGHT);
        Image between = Image.texture(Host.makeSrgbTexture(WIDTH, HEIGHT, Cases.load("frame-0.u8")), WIDTH, HEIGHT);
        Cases.Canvas canvas = new Cases.Canvas(WIDTH, HEIGHT);
        same.render(source, between);
        same.render(between, canvas.image);
        canvas.expect("photo", 2 * Cases.ONE_LEVEL);
    }

    private static void expectSeen(String name, Glownet network, Image source) {
        network.prepare(source, new Cases.Canvas(1, 1).image);
        int[] size = network.drawnSize("copy");
        Cases.Canvas canvas = new Cases.Canvas(size[0], size[1]);
        network.render(source, canvas.image.mapsBack(false));
        canvas.expect(name, Cases.ONE_LEVEL);
    }

    private static void expectMapping(Mapping mapping, float x, float y, float sourceX, float sourceY) {
        float[] there = mapping.toSource(x, y), back = mapping.toInput(sourceX, sourceY);
        Expect.that(mapping.inputWidth == HEIGHT && mapping.inputHeight == HEIGHT, "the model's size");
        Expect.that(Math.hypot(there[0] - sourceX, there[1] - sourceY) < Cases.EXACT, "the point in the source");
        Expect.that(Math.hypot(back[0] - x, back[1] - y) < Cases.EXACT, "the point in the input");
    }

    private static void fits(Glownet square) {
        Expect.that(square.mapping() == null, "no mapping before a run");
        expectSeen("contained", square, photo().fit(Fit.CONTAIN).fill(0.25f, 0.5f, 1));
        expectMapping(square.mapping(), 1, 3, 2, 2);
        expectSeen("covered", square, photo().fit(Fit.COVER));
        expectMapping(square.mapping(), 1, 3, 5, 3);

        Image turned = photo().crop(6, 4, 8, 8, (float) Math.PI / 2);
        expectSeen("cropped", square, turned);
        expectMapping(square.mapping(), 1, 3, 7, 1);
        Cases.Canvas canvas = new Cases.Canvas(WIDTH, HEIGHT);
        square.render(turned, canvas.image);
        canvas.expect("mapped-back", Cases.ONE_LEVEL);
        Expect.refusal("crop", () -> square.run(photo().crop(6, 4, 0, 8, 0)));
    }

    private static void filters(Glownet same) {
        expectSeen("area", same, photo().filter(Filter.AREA).resized(4, 2));
        expectSeen("bilinear", same, photo().filter(Filter.BILINEAR).resized(4, 2));
        Expect.refusal("sides", () -> same.run(photo().resized(-4, 2)));
    }

    private static int chroma(String name, int channels) {
        return Host.makePlane(channels, WIDTH / 2, HEIGHT / 2, Cases.load("plane-" + name + ".u8"));
    }

    private static void sources(Glownet same) {
        Image normalised = photo().encoding(Encoding.imagenet().channels(Glownet.Channels.BGR));
        Cases.expectFloats("imagenet-bgr", FloatBuffer.wrap(same.run(normalised)[0].data), Cases.EXACT);
        expectSeen("straight", same, Cases.source("premultiplied").premultiplied(true));
        int luma = Host.makePlane(1, WIDTH, HEIGHT, Cases.load("plane-y.u8"));
        for (Yuv yuv : Yuv.values()) {
            String name = yuv.name().toLowerCase(Locale.ROOT).replace('_', '-');
            expectSeen(name, same, Image.nv12(luma, chroma("uv", 2), WIDTH, HEIGHT, yuv));
            expectSeen(name, same, Image.nv21(luma, chroma("vu", 2), WIDTH, HEIGHT, yuv));
            expectSeen(name, same, Image.i420(luma, chroma("u", 1), chroma("v", 1), WIDTH, HEIGHT, yuv));
        }
    }

    private static void expectPainted(String name, Glownet same, Paint paint) {
        Cases.Canvas canvas = new Cases.Canvas(WIDTH, HEIGHT);
        same.render(photo(), canvas.image.paint(paint).premultiplied(true));
        canvas.expect(name, Cases.ONE_LEVEL);
    }

    private static void paints(Glownet same) {
        expectPainted("negative", same, Paint.colours().channel(GREEN).range(1, 0));
        expectPainted("auto-range", same, Paint.colours().channel(GREEN).autoRange());
        expectPainted("colour-map", same, Paint.colourMap(0xff0000, 0x0000ff).channel(GREEN));
        expectPainted("classes", same, Paint.classes(0xff0000, 0x0000ff, 0x102030));
        expectPainted("cutout", same, Paint.cutout().channel(GREEN));
        expectPainted("over-colour", same, Paint.cutoutOverColour(0.25f, 0.5f, 1).channel(GREEN));
        expectPainted("over-blur", same, Paint.cutoutOverBlur(1.5f).channel(GREEN));
        Cases.Canvas canvas = new Cases.Canvas(WIDTH, HEIGHT);
        same.render(photo(), canvas.image.paint(Paint.cutout().channel(GREEN)).backdrop(Cases.source("backdrop")));
        canvas.expect("over-picture", Cases.ONE_LEVEL);
        Expect.refusal("32", () -> same.render(photo(), photo().paint(Paint.classes(new int[33]))));
        Expect.refusal("channel", () -> same.render(photo(), photo().paint(Paint.colours().channel(-1))));
    }
}

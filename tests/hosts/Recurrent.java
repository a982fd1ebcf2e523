import glownet.Glownet;
import glownet.Glownet.Tensor;
import java.nio.FloatBuffer;

/** A recurrent model from Java, against onnxruntime frame by frame. */
final class Recurrent {
    private static void expectFrame(Glownet network, int index) {
        Cases.Canvas canvas = new Cases.Canvas(Cases.WIDTH, Cases.HEIGHT);
        network.render(Cases.source("frame-" + index), canvas.image);
        canvas.expect("picture-" + index, Cases.EXACT);
    }

    static void check() {
        try (Glownet network = Cases.recurrent(null)) {
            int readBefore = Host.readBacks();
            expectFrame(network, 0);
            expectFrame(network, 1);
            int madeByThen = Host.objectsMade();
            for (int index = 2; index < Cases.FRAMES; index++) {
                expectFrame(network, index);
            }
            Expect.that(madeByThen > 0 && Host.objectsMade() == madeByThen, "no object after the second frame");
            Expect.that(Host.readBacks() == readBefore, "no read-back");
            Cases.expectFloats("memory-29", FloatBuffer.wrap(network.read("remembered").data), Cases.EXACT);
            Expect.that(Host.readBacks() > readBefore, "a read-back to be counted");

            network.reset();
            expectFrame(network, 0);
            Expect.that(network.run(Cases.source("frame-1")).length == 1, "the state to stay on the GPU");
            expectFrame(network, 2);
            Expect.refusal("forgotten", () -> network.carry("forgotten", "memory"));
        }
        int[] shape = {1, 4, Cases.HEIGHT, Cases.WIDTH};
        try (Glownet resumed = Cases.recurrent(new Tensor(shape, Cases.load("memory-14.f32").asFloatBuffer()))) {
            expectFrame(resumed, 15);
        }
    }
}

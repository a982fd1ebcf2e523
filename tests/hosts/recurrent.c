// A recurrent model from C, against onnxruntime frame by frame.

#include "cases.h"
#include "watch.h"

static void expect_frame(GlownetNetwork *network, int index) {
    GlownetImage source = source_of(numbered("frame", index)), target = float_target(WIDTH, HEIGHT);
    OK(glownet_network_render(network, &source, &target));
    expect_drawn(numbered("picture", index), &target, EXACT);
}

int main(int argc, char **argv) {
    start(argc, argv);
    GlownetNetwork *network = recurrent_network(NULL);
    expect_frame(network, 0);
    expect_frame(network, 1);
    int made_by_then = objects_made;
    for (int index = 2; index < FRAMES; index++) {
        expect_frame(network, index);
    }
    assert(made_by_then > 0 && objects_made == made_by_then);
    assert(read_backs == 0);
    expect_output(numbered("memory", FRAMES - 1), network, "remembered");
    assert(read_backs > 0);

    OK(glownet_network_reset(network));
    expect_frame(network, 0);
    FAILS(glownet_network_carry(network, "forgotten", "memory", NULL), INVALID_INPUT, "forgotten");
    FAILS(glownet_network_fix(network, "gain", NULL), INVALID_INPUT, "value is null");

    File file = load("memory-14", "f32");
    GlownetTensor memory = {GLOWNET_TYPE_F32, 4, (size_t[]){1, 4, HEIGHT, WIDTH}, file.data, file.bytes};
    expect_frame(recurrent_network(&memory), 15);
    puts("state in C: as expected");
}

// The workgroup of staged.comp and its shared memory. Pixels are numbered across the whole batch. The counts are
// uniforms, so that layers of any size share a program.
#define THREADS <%THREADS%>
#define PIXELS <%PIXELS%>
// The input slices whose weights a thread loads at once, so that it waits for memory less often.
#define DEPTH 2
layout(local_size_x = THREADS) in;

// The log2 of the threads along the pixels, and of the workgroup's pixels.
#define lane_bits <%bits%>.x
#define pixel_bits <%bits%>.y

// A layer's input, as [slice][pixel].
shared vec4 staged[<%STAGED_LENGTH%>];
// The sums of each thread, as [pixel][thread].
shared vec4 partial[PIXELS * THREADS];

// The first block of output slices that the workgroup computes.
int first_block;
// The thread's pixel in the workgroup, and its position. In the last workgroup that can be past the end of the batch.
int own_pixel;
ivec4 own_position;

ivec4 within_batch(int slice) {
    return ivec4(own_position.xy, slice, min(own_position.w, output_size.w - 1));
}

void wait_for_group() {
    memoryBarrierShared();
    barrier();
}

// One block of a matrix product whose operands are both computed, accumulated in a thread's or a fragment's registers.
#pragma optionNV(unroll all)

void convolve(ivec4 p) {
    int steps = <%steps%>, step = 0;
    do {
        <%TEXEL%> left[PIXELS];
        for (int i = 0; i < PIXELS; i++) {
            left[i] = left_at(ivec4(min(p.x + i, output_size.x - 1), 0, 0, p.w), step);
        }
        for (int s = 0; s < BLOCK_SLICES; s++) {
            <%TEXEL%> a = right_at(p.w, step, p.z + s, 0), b = right_at(p.w, step, p.z + s, 1);
            <%TEXEL%> c = right_at(p.w, step, p.z + s, 2), d = right_at(p.w, step, p.z + s, 3);
            for (int i = 0; i < PIXELS; i++) {
                multiply_add(totals[s * PIXELS + i], a, b, c, d, left[i]);
            }
        }
    } while (++step < steps);
}

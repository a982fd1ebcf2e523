// Each thread computes one block of texels.
void main() {
    ivec4 p = thread_position() * ivec4(BLOCK_X, BLOCK_Y, BLOCK_SLICES, 1);
    if (any(greaterThanEqual(p, output_texels))) {
        return;
    }
    save_position(p);
    begin_sums();
    convolve(p);
    for (int i = 0; i < <%texels%>; i++) {
        ivec4 at = load_position(p) + offset(i);
#if <%ONE_BY_ONE%>
        // The branch stops the compiler from hoisting the fetches for all results, which would take more registers.
        if (all(lessThan(at, output_texels)))
#endif
        store(at, TOTAL(i));
    }
}

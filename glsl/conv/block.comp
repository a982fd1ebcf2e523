// A block for each thread.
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
        // The branch keeps a compiler from fetching for all results at once.
        if (all(lessThan(at, output_texels)))
#endif
        store(at, TOTAL(i));
    }
}

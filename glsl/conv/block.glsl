// A block is the texels that one thread or fragment computes. Its slices reuse each input, and its pixels reuse each
// weight.
#define COLUMN_BITS <%column_bits%>
#define BLOCK_X (1 << COLUMN_BITS)
#define BLOCK_Y (<%PIXELS%> >> COLUMN_BITS)
#define BLOCK_SLICES <%BLOCK_SLICES%>
const int PIXELS = <%PIXELS%>;

// Where a texel lies in its block.
ivec4 offset(int texel) {
    return ivec4(texel & (BLOCK_X - 1), (texel & (PIXELS - 1)) >> COLUMN_BITS, texel / PIXELS, 0);
}

// Maps a tensor position to a texel of an array texture. The planner's `Layout` describes the layouts, and fills
// `layout_params` with (five-bit fields, tiles per batch item, a tile's height in blocks, its width). Where a tile is
// one slice, the third is instead the tensor's first slice in its texture. The fields share a word because some drivers
// take milliseconds to compile each read of a uniform.

// The log2 of a block's columns, rows and slices.
ivec3 block_bits(ivec4 layout_params) {
    return (ivec3(layout_params.x) >> ivec3(0, 5, 10)) & 31;
}

// The log2 of a folded row's length and of a page's, and the layers in a page.
ivec3 page_shape(ivec4 layout_params) {
    return (ivec3(layout_params.x) >> ivec3(15, 20, 25)) & 31;
}

// In the layered, lined and stacked layouts, a texel's address is the sum of a pixel part and a slice part.
ivec3 layered_pixel(ivec2 xy, ivec4 layout_params) {
    return ivec3(xy, 0);
}

int layered_first_tile(int batch, ivec4 layout_params) {
    return batch * layout_params.y + layout_params.z;
}

ivec3 layered_slice(int slice, int first_tile, ivec4 layout_params) {
    return ivec3(0, 0, first_tile + slice);
}

ivec3 layered_texel(ivec4 p, ivec4 layout_params) {
    return ivec3(p.xy, layered_first_tile(p.w, layout_params) + p.z);
}

ivec3 lined_pixel(ivec2 xy, ivec4 layout_params) {
    return ivec3(xy.x, 0, 0);
}

int lined_first_tile(int batch, ivec4 layout_params) {
    return layered_first_tile(batch, layout_params);
}

ivec3 lined_slice(int slice, int first_tile, ivec4 layout_params) {
    return ivec3(0, first_tile + slice, 0);
}

ivec3 lined_texel(ivec4 p, ivec4 layout_params) {
    return ivec3(p.x, layered_first_tile(p.w, layout_params) + p.z, 0);
}

// A position's block as (x, y, tile), and its layer in the page.
ivec4 block_of(ivec4 p, ivec4 layout_params) {
    ivec3 bits = block_bits(layout_params);
    ivec3 outer = p.xyz >> bits;
    ivec3 inner = p.xyz - (outer << bits);
    return ivec4(outer.xy, p.w * layout_params.y + outer.z, (((inner.z << bits.y) + inner.y) << bits.x) + inner.x);
}

// The first position of the block (x, y, tile), `slice` slices further on.
ivec4 block_start(ivec3 at, int slice, ivec4 layout_params) {
    int batch = int(uint(at.z) / uint(layout_params.y));
    return ivec4((ivec3(at.xy, at.z - batch * layout_params.y) << block_bits(layout_params)) + ivec3(0, 0, slice), batch);
}

ivec3 stacked_texel(ivec4 p, ivec4 layout_params) {
    ivec4 at = block_of(p, layout_params);
    ivec3 form = page_shape(layout_params);
    int page = at.z >> form.y;
    return ivec3(at.x, (at.z - (page << form.y)) * layout_params.z + at.y, page * form.z + at.w);
}

ivec3 stacked_pixel(ivec2 xy, ivec4 layout_params) {
    return stacked_texel(ivec4(xy, 0, 0), layout_params);
}

int stacked_first_tile(int batch, ivec4 layout_params) {
    return batch * layout_params.y;
}

ivec3 stacked_slice(int slice, int first_tile, ivec4 layout_params) {
    return stacked_texel(ivec4(0, 0, slice, first_tile), ivec4(layout_params.x, 1, layout_params.zw));
}

ivec4 stacked_position(ivec2 texel, ivec2 layer, ivec4 layout_params) {
    int above = int(uint(texel.y) / uint(layout_params.z));
    return block_start(ivec3(texel.x, texel.y - above * layout_params.z, (layer.x << page_shape(layout_params).y) + above), layer.y, layout_params);
}

ivec3 folded_texel(ivec4 p, ivec4 layout_params) {
    ivec4 at = block_of(p, layout_params);
    ivec3 form = page_shape(layout_params);
    int index = (at.z * layout_params.z + at.y) * layout_params.w + at.x;
    int row = index >> form.x;
    int page = row >> form.y;
    return ivec3(index - (row << form.x), row - (page << form.y), page * form.z + at.w);
}

ivec4 folded_position(ivec2 texel, ivec2 layer, ivec4 layout_params) {
    ivec3 form = page_shape(layout_params);
    ivec4 at = coordinates((((layer.x << form.y) + texel.y) << form.x) + texel.x, ivec4(layout_params.wz, 1, 1));
    return block_start(at.xyw, layer.y, layout_params);
}

// A folded tensor that is one row of texels.
ivec3 row_texel(ivec4 p, ivec4 layout_params) {
    ivec3 form = page_shape(layout_params);
    int row = p.x >> form.x;
    int page = row >> form.y;
    return ivec3(p.x - (row << form.x), row - (page << form.y), page);
}

ivec4 row_position(ivec2 texel, ivec2 layer, ivec4 layout_params) {
    ivec3 form = page_shape(layout_params);
    return ivec4((((layer.x << form.y) + texel.y) << form.x) + texel.x, 0, 0, 0);
}

// Clamps and rounds before a store to a 16-bit target. Drivers differ on overflow, and some truncate, which would bias
// every layer.
vec4 encode_half(vec4 value) {
    return uintBitsToFloat((floatBitsToUint(clamp(value, -65504.0, 65504.0)) + 0x1000u) & 0xffffe000u);
}

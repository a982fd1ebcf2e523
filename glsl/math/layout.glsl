// Maps a tensor position to a texel of an array texture. The planner's `Layout` describes the layouts, and fills
// `geometry` with (five-bit fields, tiles per batch item, a tile's height in blocks, its width). Where a tile is
// one slice, the third is instead the tensor's first slice in its texture. The fields share a word because some drivers
// take milliseconds to compile each read of a uniform.

// The log2 of a block's columns, rows and slices.
ivec3 block_bits(ivec4 geometry) {
    return (ivec3(geometry.x) >> ivec3(0, 5, 10)) & 31;
}

// The log2 of a folded row's length and of a page's, and the layers in a page.
ivec3 page_shape(ivec4 geometry) {
    return (ivec3(geometry.x) >> ivec3(15, 20, 25)) & 31;
}

// In the layered, lined and stacked layouts, a texel's address is the sum of a pixel part and a slice part.
ivec3 layered_pixel(ivec2 xy, ivec4 geometry) {
    return ivec3(xy, 0);
}

int layered_first_tile(int batch, ivec4 geometry) {
    return batch * geometry.y + geometry.z;
}

ivec3 layered_slice(int slice, int first_tile, ivec4 geometry) {
    return ivec3(0, 0, first_tile + slice);
}

ivec3 layered_texel(ivec4 p, ivec4 geometry) {
    return ivec3(p.xy, layered_first_tile(p.w, geometry) + p.z);
}

ivec3 lined_pixel(ivec2 xy, ivec4 geometry) {
    return ivec3(xy.x, 0, 0);
}

int lined_first_tile(int batch, ivec4 geometry) {
    return layered_first_tile(batch, geometry);
}

ivec3 lined_slice(int slice, int first_tile, ivec4 geometry) {
    return ivec3(0, first_tile + slice, 0);
}

ivec3 lined_texel(ivec4 p, ivec4 geometry) {
    return ivec3(p.x, layered_first_tile(p.w, geometry) + p.z, 0);
}

// A position's block as (x, y, tile), and its layer in the page.
ivec4 block_of(ivec4 p, ivec4 geometry) {
    ivec3 bits = block_bits(geometry);
    ivec3 outer = p.xyz >> bits;
    ivec3 inner = p.xyz - (outer << bits);
    return ivec4(outer.xy, p.w * geometry.y + outer.z, (((inner.z << bits.y) + inner.y) << bits.x) + inner.x);
}

// The first position of the block (x, y, tile), `slice` slices further on.
ivec4 block_start(ivec3 at, int slice, ivec4 geometry) {
    int batch = int(uint(at.z) / uint(geometry.y));
    return ivec4((ivec3(at.xy, at.z - batch * geometry.y) << block_bits(geometry)) + ivec3(0, 0, slice), batch);
}

ivec3 stacked_texel(ivec4 p, ivec4 geometry) {
    ivec4 at = block_of(p, geometry);
    ivec3 form = page_shape(geometry);
    int page = at.z >> form.y;
    return ivec3(at.x, (at.z - (page << form.y)) * geometry.z + at.y, page * form.z + at.w);
}

ivec3 stacked_pixel(ivec2 xy, ivec4 geometry) {
    return stacked_texel(ivec4(xy, 0, 0), geometry);
}

int stacked_first_tile(int batch, ivec4 geometry) {
    return batch * geometry.y;
}

ivec3 stacked_slice(int slice, int first_tile, ivec4 geometry) {
    return stacked_texel(ivec4(0, 0, slice, first_tile), ivec4(geometry.x, 1, geometry.zw));
}

ivec4 stacked_position(ivec2 texel, ivec2 layer, ivec4 geometry) {
    int above = int(uint(texel.y) / uint(geometry.z));
    return block_start(ivec3(texel.x, texel.y - above * geometry.z, (layer.x << page_shape(geometry).y) + above),
        layer.y, geometry);
}

ivec3 folded_texel(ivec4 p, ivec4 geometry) {
    ivec4 at = block_of(p, geometry);
    ivec3 form = page_shape(geometry);
    int index = (at.z * geometry.z + at.y) * geometry.w + at.x;
    int row = index >> form.x;
    int page = row >> form.y;
    return ivec3(index - (row << form.x), row - (page << form.y), page * form.z + at.w);
}

ivec4 folded_position(ivec2 texel, ivec2 layer, ivec4 geometry) {
    ivec3 form = page_shape(geometry);
    ivec4 at = coordinates((((layer.x << form.y) + texel.y) << form.x) + texel.x, ivec4(geometry.wz, 1, 1));
    return block_start(at.xyw, layer.y, geometry);
}

// A folded tensor that is one row of texels.
ivec3 row_texel(ivec4 p, ivec4 geometry) {
    ivec3 form = page_shape(geometry);
    int row = p.x >> form.x;
    int page = row >> form.y;
    return ivec3(p.x - (row << form.x), row - (page << form.y), page);
}

ivec4 row_position(ivec2 texel, ivec2 layer, ivec4 geometry) {
    ivec3 form = page_shape(geometry);
    return ivec4((((layer.x << form.y) + texel.y) << form.x) + texel.x, 0, 0, 0);
}

// Clamps and rounds before a store to a 16-bit target. Drivers differ on overflow, and some truncate, which would bias
// every layer.
vec4 encode_half(vec4 value) {
    return uintBitsToFloat((floatBitsToUint(clamp(value, -65504.0, 65504.0)) + 0x1000u) & 0xffffe000u);
}

// Where a position lies in an array texture. src/plan/layout.rs describes the layouts, and makes these uniforms:
// `rule` is (log2 of a folded row, log2 of a page, tiles for each item of the batch, layers in a page), and `block`
// is the log2 of a block's columns, rows and slices.

ivec3 layered_texel(ivec4 p, ivec4 size, ivec4 rule, ivec4 block) {
    return ivec3(p.xy, p.w * rule.z + p.z);
}

// The width and height of a tile, in blocks.
ivec2 tile_extent(ivec4 size, ivec4 block) {
    return ((size.xy - 1) >> block.xy) + 1;
}

// A position's block as (x, y, tile), and its layer in the page.
ivec4 block_of(ivec4 p, ivec4 rule, ivec4 block) {
    ivec3 outer = p.xyz >> block.xyz;
    ivec3 inner = p.xyz - (outer << block.xyz);
    return ivec4(outer.xy, p.w * rule.z + outer.z, (((inner.z << block.y) + inner.y) << block.x) + inner.x);
}

// The first position of the block (x, y, tile), `slice` slices further on.
ivec4 block_start(ivec3 at, int slice, ivec4 rule, ivec4 block) {
    int batch = at.z / rule.z;
    return ivec4((ivec3(at.xy, at.z - batch * rule.z) << block.xyz) + ivec3(0, 0, slice), batch);
}

ivec3 stacked_texel(ivec4 p, ivec4 size, ivec4 rule, ivec4 block) {
    ivec4 at = block_of(p, rule, block);
    int page = at.z >> rule.y;
    return ivec3(at.x, (at.z - (page << rule.y)) * tile_extent(size, block).y + at.y, page * rule.w + at.w);
}

ivec4 stacked_position(ivec2 texel, ivec2 layer, ivec4 size, ivec4 rule, ivec4 block) {
    int height = tile_extent(size, block).y;
    int above = texel.y / height;
    return block_start(ivec3(texel.x, texel.y - above * height, (layer.x << rule.y) + above), layer.y, rule, block);
}

ivec3 folded_texel(ivec4 p, ivec4 size, ivec4 rule, ivec4 block) {
    ivec4 at = block_of(p, rule, block);
    ivec2 tile = tile_extent(size, block);
    int index = (at.z * tile.y + at.y) * tile.x + at.x;
    int row = index >> rule.x;
    int page = row >> rule.y;
    return ivec3(index - (row << rule.x), row - (page << rule.y), page * rule.w + at.w);
}

ivec4 folded_position(ivec2 texel, ivec2 layer, ivec4 size, ivec4 rule, ivec4 block) {
    int index = (((layer.x << rule.y) + texel.y) << rule.x) + texel.x;
    ivec4 at = coordinates(index, ivec4(tile_extent(size, block), 1, 1));
    return block_start(at.xyw, layer.y, rule, block);
}

// Drivers differ on what a 16-bit target makes of a large value, and some truncate, which biases every layer.
vec4 encode_half(vec4 value) {
    return uintBitsToFloat((floatBitsToUint(clamp(value, -65504.0, 65504.0)) + 0x1000u) & 0xffffe000u);
}

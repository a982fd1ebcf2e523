// Where a position lies in an array texture. src/plan/layout.rs describes the layouts and makes `rule`.

ivec3 layered_texel(ivec4 p, ivec4 size, ivec4 rule) {
    return ivec3(p.xy, p.w * rule.z + p.z);
}

ivec3 stacked_texel(ivec4 p, ivec4 size, ivec4 rule) {
    int tile = p.w * rule.z + (p.z >> 2);
    int page = tile >> rule.y;
    return ivec3(p.x, (tile - (page << rule.y)) * size.y + p.y, page * rule.w + (p.z & 3));
}

ivec4 stacked_position(ivec2 texel, ivec2 layer, ivec4 size, ivec4 rule) {
    int above = texel.y / size.y;
    int tile = (layer.x << rule.y) + above;
    int batch = tile / rule.z;
    return ivec4(texel.x, texel.y - above * size.y, (tile - batch * rule.z) * 4 + layer.y, batch);
}

ivec3 folded_texel(ivec4 p, ivec4 size, ivec4 rule) {
    int index = ((p.w * rule.z + (p.z >> 2)) * size.y + p.y) * size.x + p.x;
    int row = index >> rule.x;
    int page = row >> rule.y;
    return ivec3(index - (row << rule.x), row - (page << rule.y), page * rule.w + (p.z & 3));
}

ivec4 folded_position(ivec2 texel, ivec2 layer, ivec4 size, ivec4 rule) {
    ivec4 p = coordinates((((layer.x << rule.y) + texel.y) << rule.x) + texel.x, ivec4(size.xy, rule.z, size.w));
    return ivec4(p.xy, p.z * 4 + layer.y, p.w);
}

// Drivers differ on what a 16-bit target makes of a large value, and some truncate, which biases every layer.
vec4 encode_half(vec4 value) {
    return uintBitsToFloat((floatBitsToUint(clamp(value, -65504.0, 65504.0)) + 0x1000u) & 0xffffe000u);
}

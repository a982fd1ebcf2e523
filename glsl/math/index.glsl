// Positions and indices.

// The extent of each component of a position.
ivec4 texels(ivec4 size) {
    return ivec4(size.xy, (size.z + 3) >> 2, size.w);
}

// Splits a row-major index into coordinates, the fastest-varying first. The last one may exceed its extent.
ivec4 coordinates(int i, ivec4 extent) {
    uvec3 base = uvec3(extent.xyz);
    uint row = uint(i) / base.x;
    uint plane = row / base.y;
    uint batch = plane / base.z;
    return ivec4(uint(i) - row * base.x, row - plane * base.y, plane - batch * base.z, batch);
}

// Returns number % base, and divides number by base.
int next_digit(inout int number, int base) {
    int whole = number;
    number = int(uint(whole) / uint(base));
    return whole - number * base;
}

// Indexing a vector by a variable goes through memory on some GPUs.
float lane(vec4 v, int i) { vec2 pair = mix(v.xy, v.zw, bvec2(i >= 2)); return mix(pair.x, pair.y, (i & 1) == 1); }
int lane(ivec4 v, int i) { return i < 2 ? (i == 0 ? v.x : v.y) : (i == 2 ? v.z : v.w); }
uint lane(uvec4 v, int i) { return i < 2 ? (i == 0 ? v.x : v.y) : (i == 2 ? v.z : v.w); }

// Which lanes of a slice hold a channel.
bvec4 used_lanes(int slice, ivec4 size) {
    return lessThan(4 * slice + ivec4(0, 1, 2, 3), ivec4(size.z));
}

// Selects lane by lane. With a bvec4, `mix` does no arithmetic, so a NaN that is not chosen cannot leak through. NVIDIA
// is slow to compile `?:`, and has miscompiled a selection by bit masks.
vec4 choose(bvec4 c, vec4 a, vec4 b) { return mix(b, a, c); }
ivec4 choose(bvec4 c, ivec4 a, ivec4 b) { return b + (a - b) * ivec4(c); }
uvec4 choose(bvec4 c, uvec4 a, uvec4 b) { return b + (a - b) * uvec4(c); }

int index_edge(int i, int extent) {
    return clamp(i, 0, extent - 1);
}

// Wraps an index that is less than one extent out of range.
int index_wrap_once(int i, int extent) {
    return i < 0 ? i + extent : i >= extent ? i - extent : i;
}

// `%` is undefined for negative operands.
int index_wrap(int i, int extent) {
    return i >= 0 ? i % extent : extent - 1 - (-1 - i) % extent;
}

// Reflects an index that is less than one extent out of range: 0 1 2 3 continues with 2 1 0.
int index_reflect_once(int i, int extent) {
    return extent - 1 - abs(extent - 1 - abs(i));
}

int index_reflect(int i, int extent) {
    return index_reflect_once(abs(i) % max(2 * extent - 2, 1), extent);
}

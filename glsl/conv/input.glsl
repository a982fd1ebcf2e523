// Reads a convolution's input. Not every compiler hoists work out of a loop, so an address is computed in parts: one
// each for the batch item, the column and the row. Only `input_at` is left for the innermost loop.
#if <%FROM_TEXTURE%>
// `x` is the unpadded input. Zero padding is read from the texture's last column, which holds only zeros.
int item_of(int batch) {
    return <%LAYOUT%>_first_tile(batch, <%x%>_geometry);
}

int source_of(int wanted, int extent) {
    return index_edge(<%INDEX%>(wanted, extent), extent);
}

bool is_zero(int wanted, int extent) {
    return <%ZERO_PADDING%> == 1 && uint(wanted) >= uint(extent);
}

ivec3 column_address(int x) {
    int wanted = x - <%before%>.x, width = <%x%>_size.x;
    // With zero padding no clamp is needed, since any column outside is redirected to the zeros.
    ivec3 address =
        <%LAYOUT%>_pixel(ivec2(<%ZERO_PADDING%> == 1 ? wanted : source_of(wanted, width), 0), <%x%>_geometry);
    return is_zero(wanted, width) ? ivec3(<%x%>_last_column, 0, 0) : address;
}

// A row of zero padding is clamped to the nearest real row. The caller must handle that case.
ivec3 row_address(int y) {
    return <%LAYOUT%>_pixel(ivec2(0, source_of(y - <%before%>.y, <%x%>_size.y)), <%x%>_geometry);
}

ivec3 address_of(ivec2 xy) {
    ivec3 address = column_address(xy.x) + row_address(xy.y);
    return ivec3(is_zero(xy.y - <%before%>.y, <%x%>_size.y) ? <%x%>_last_column : address.x, address.yz);
}

vec4 texel_at(ivec3 address, int slice, int item) {
    return <%x%>_texel(address + <%LAYOUT%>_slice(slice, item, <%x%>_geometry));
}
#else
int item_of(int batch) {
    return batch;
}

ivec3 column_address(int x) {
    return ivec3(min(x, <%x%>_size.x - 1), 0, 0);
}

ivec3 row_address(int y) {
    return ivec3(0, min(y, <%x%>_size.y - 1), 0);
}

ivec3 address_of(ivec2 xy) {
    return column_address(xy.x) + row_address(xy.y);
}

vec4 texel_at(ivec3 address, int slice, int item) {
    return <%x%>(ivec4(address.xy, slice, item));
}
#endif

// Clamps an input, or a mean of inputs, to the range of a 16-bit float.
vec4 within_range(vec4 x) {
    return HALF == 0 || <%STORED_AS_HALF%> == 1 ? x : clamp(x, -65504.0, 65504.0);
}

Real input_at(ivec3 address, int slice, int item) {
    vec4 texel = within_range(texel_at(address, slice, item));
    return real(texel);
}

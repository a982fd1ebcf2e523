// Depthwise convolution. The weight texture has a row for each slice. In 16 bits, the whole window is summed before it
// is added to the 32-bit total.

Real weight_at(int row, int column, int slice) {
    return real(<%weights%>(ivec4(row * <%KERNEL_X%> + column, slice, 0, 0)));
}

#if BLOCK_X == 1
void add_row(ivec4 p, int row, int y, int item) {
    for (int column = 0; column < <%COLUMNS%>; column++) {
        ivec3 address = column_address(p.x * <%stride%>.x + column * <%dilation%>.x) + row_address(y);
        sums[0] += weight_at(row, column, p.z) * input_at(address, p.z, item);
    }
}
#else
// Neighbouring pixels' windows overlap, so each input of a row is read once for the whole block. There is no dilation
// along x.
const int SPAN = (BLOCK_X - 1) * <%stride%>.x + <%KERNEL_X%>;
ivec3 columns[SPAN];

void add_row(ivec4 p, int row, int y, int item) {
    Real x[SPAN];
    for (int i = 0; i < SPAN; i++) {
        x[i] = input_at(columns[i] + row_address(y), p.z, item);
    }
    for (int column = 0; column < <%KERNEL_X%>; column++) {
        Real w = weight_at(row, column, p.z);
        for (int i = 0; i < BLOCK_X; i++) {
            sums[i] += w * x[i * <%stride%>.x + column];
        }
    }
}
#endif

void convolve(ivec4 p) {
#if BLOCK_X > 1
    for (int i = 0; i < SPAN; i++) {
        columns[i] = column_address(p.x * <%stride%>.x + i);
    }
#endif
    int item = item_of(p.w);
    for (int row = 0; row < <%ROWS%>; row++) {
        int y = p.y * <%stride%>.y + row * <%dilation%>.y;
#if <%SKIPS_ROWS%>
        // Rows of zero padding are skipped. The branch also stops the compiler from fetching the whole window at once.
        if (y >= <%rows%>.x && y < <%rows%>.y)
#endif
        add_row(p, row, y, item);
    }
    flush_sums();
}

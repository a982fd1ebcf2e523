// Visits the sliding windows that cover an output pixel. Col2Im sums their entries for that pixel, from an input with a
// row for each tap and a column for each window. MaxUnpool takes the value of the last window whose index points at the
// pixel. Vectors are (x, y, depth), and depth is part of a position's y.
<%TEXEL%> <%self%>(ivec4 p) {
    ivec3 kernel = <%kernel%>.xyz, stride = <%stride%>.xyz, windows = <%windows%>.xyz, tries = <%tries%>.xyz;
    ivec3 padded = ivec3(p.x, p.y % <%output_rows%>, p.y / <%output_rows%>) + <%before%>.xyz;
    <%TEXEL%> result = <%TEXEL%>(0);
    for (int i = tries.x * tries.y * tries.z - 1; i >= 0; i--) {
        ivec3 tap = padded % <%tap_step%>.xyz + coordinates(i, ivec4(tries, 1)).xyz * <%tap_step%>.xyz;
        ivec3 start = padded - tap * <%dilation%>.xyz;
        ivec3 window = min(max(start, 0) / stride, windows - 1);
        if (window * stride == start && all(lessThan(tap, kernel))) {
#if <%UNPOOL%>
            ivec4 size = <%self%>_size, source = ivec4(window.x, window.z * windows.y + window.y, p.zw);
            ivec4 own = ((p.w * size.z + 4 * p.z + ivec4(0, 1, 2, 3)) * size.y + p.y) * size.x + p.x;
            result = choose(equal(<%indices%>(source), own), <%x%>(source), result);
#else
            int column = (window.z * windows.y + window.y) * windows.x + window.x;
            result += <%x%>(ivec4(column, (tap.z * kernel.y + tap.y) * kernel.x + tap.x, p.zw));
#endif
        }
    }
    return result;
}

// Depthwise convolution with weights that are computed at run time. They are [1, channels, rows, columns], and the
// input is already padded.
vec4 <%self%>(ivec4 p) {
    vec4 sum = vec4(0.0);
    for (int row = 0; row < <%KERNEL_Y%>; row++) {
        for (int column = 0; column < <%KERNEL_X%>; column++) {
            ivec2 tap = p.xy * <%stride%>.xy + ivec2(column, row) * <%dilation%>.xy;
            sum += <%x%>(ivec4(tap, p.zw)) * <%weights%>(ivec4(column, row, p.z, 0));
        }
    }
    return sum;
}

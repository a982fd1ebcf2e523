// A depthwise convolution inside the pass of the layer that reads it. The weight texture has a row for each slice.
vec4 <%self%>(ivec4 p) {
    vec4 sum = vec4(0.0);
    for (int row = 0; row < <%ROWS%>; row++) {
        for (int column = 0; column < <%COLUMNS%>; column++) {
            ivec2 tap = p.xy * <%spacing%>.xy + ivec2(column, row) * <%spacing%>.zw;
            sum += <%weights%>(ivec4(row * <%COLUMNS%> + column, p.z, 0, 0)) * <%x%>(ivec4(tap, p.zw));
        }
    }
    return sum;
}

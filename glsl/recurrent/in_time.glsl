// Reorders a recurrent layer's outputs from step order to time order, which differ for a reversed direction. Along x,
// each step has the whole batch. Past the end of an item's sequence there are zeros.
vec4 <%self%>(ivec4 p) {
    int time = int(uint(p.x) / uint(<%batch%>));
    int item = p.x - time * <%batch%>;
#if <%HAS_LENGTHS%>
    if (time >= <%lengths%>(ivec4(item, 0, 0, 0)).x) {
        return vec4(0.0);
    }
#endif
    int step_index = p.w == <%reversed%> ? <%steps%> - 1 - time : time;
    return <%x%>(ivec4(step_index * <%batch%> + item, p.yzw));
}

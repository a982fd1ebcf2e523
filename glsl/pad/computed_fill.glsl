// Pads any axes with a value that is only known on the GPU.
<%SCALAR%> <%self%>_at(int i) {
    int source = 0, stride = 1;
    bool inside = true;
    for (int axis = <%AXES%> - 1; axis >= 0; axis--) {
        int wanted = i % <%padded%>(axis) - <%before%>(axis);
        int index = index_edge(wanted, <%extent%>(axis));
        inside = inside && index == wanted;
        source += index * stride;
        stride *= <%extent%>(axis);
        i /= <%padded%>(axis);
    }
    return inside ? <%x%>_at(source) : <%fill%>(ivec4(0)).x;
}

// Gather, GatherElements and GatherND. Each axis of the result moves through the data, the indices, or both.
// The indices found there then choose a place on some of the data's axes.
<%SCALAR%> <%self%>_at(int i) {
    int source = 0;
    int entry = 0;
    for (int axis = <%AXES%> - 1; axis >= 0; axis--) {
        int outer = int(uint(i) / uint(<%extent%>(axis)));
        int coordinate = i - outer * <%extent%>(axis);
        source += coordinate * <%data_stride%>(axis);
        entry += coordinate * <%index_stride%>(axis);
        i = outer;
    }
    for (int axis = 0; axis < <%CHOSEN%>; axis++) {
        int index = int(<%indices%>_at(entry + axis));
        int extent = <%chosen_extent%>(axis);
        source += clamp(index < 0 ? index + extent : index, 0, extent - 1) * <%chosen_stride%>(axis);
    }
    return <%x%>_at(source);
}

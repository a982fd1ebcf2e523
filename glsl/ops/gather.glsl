// Gather, GatherElements and GatherND. Each axis of the result has a stride in the data and a stride in the indices.
// The indices that are found then supply the data's remaining coordinates.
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

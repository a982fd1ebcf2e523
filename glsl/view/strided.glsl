// A strided view of the input, element by element: a reshape, a transpose, a slice or a tiling.
<%SCALAR%> <%self%>_at(int i) {
    int source = <%offset%>;
    for (int axis = <%AXES%> - 1; axis > 0; axis--) {
        int outer = int(uint(i) / uint(<%extent%>(axis)));
        source += (i - outer * <%extent%>(axis)) * <%stride%>(axis);
        i = outer;
    }
    return <%x%>_at(source + i * <%stride%>(0));
}

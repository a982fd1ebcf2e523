// Joins two tensors on any axis: a run of one's elements, then a run of the other's, and so on.
<%SCALAR%> <%self%>_at(int i) {
    ivec2 run = <%runs%>.xy;
    int outer = i / (run.x + run.y);
    int inner = i - outer * (run.x + run.y);
    if (inner < run.x) {
        return <%a%>_at(outer * run.x + inner);
    }
    return <%b%>_at(outer * run.y + inner - run.x);
}

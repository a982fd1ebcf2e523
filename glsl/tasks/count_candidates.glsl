// How many anchors of a block have a good score.
float <%self%>_at(int block) {
    int first = block * <%block%>, end = min(first + <%block%>, <%anchors%>);
    float count = 0.0;
    for (int anchor = first; anchor < end; anchor++) {
        count += float(<%best%>_at(anchor) >= <%least%>);
    }
    return count;
}

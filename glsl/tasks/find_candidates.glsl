// The anchor of a page's row, or -1 if there are too few candidates to fill that row.
float <%self%>_at(int row) {
    float wanted = float(row) + <%skipped%>_at(0), total = 0.0, before = 0.0;
    int first = 0;
    for (int block = 0; block * <%block%> < <%anchors%>; block++) {
        total += <%counts%>_at(block);
        before = total <= wanted ? total : before;
        first += total <= wanted ? <%block%> : 0;
    }
    int found = -1, end = min(first + <%block%>, <%anchors%>);
    for (int anchor = first; anchor < end; anchor++) {
        bool is_candidate = <%best%>_at(anchor) >= <%least%>;
        found = is_candidate && before == wanted ? anchor : found;
        before += float(is_candidate);
    }
    return float(found);
}

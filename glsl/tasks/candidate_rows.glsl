// A page of candidates. Each row has an anchor, its best class, that class's score, and the anchor's details.
// A layout is the step from one anchor to the next, the step from one column to the next, and the number of columns.
float <%self%>_at(int i) {
    ivec3 scores = <%score_layout%>.xyz, details = <%detail_layout%>.xyz;
    int row = i / (3 + details.z), column = i - row * (3 + details.z);
    int anchor = int(<%anchors%>_at(row));
    if (anchor < 0 || column == 0) {
        return float(anchor);
    }
    if (column >= 3) {
        return <%details%>_at(anchor * details.x + (column - 3) * details.y);
    }
    int best = 0;
    float highest = 0.0;
    for (int index = 0; index < scores.z; index++) {
        float score = <%scores%>_at(anchor * scores.x + index * scores.y);
        best = index == 0 || score > highest ? index : best;
        highest = best == index ? score : highest;
    }
    return column == 1 ? float(best) : highest;
}

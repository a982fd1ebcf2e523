// Moves each of a body's points to the centre of mass of its heat map around it, if the map is confident there.
// A point has five numbers, of which x and y come first. They are in the pixels of an input that is `side` wide.
float <%self%>_at(int i) {
    int point = i / 5, axis = i - 5 * point;
    ivec2 size = <%heat%>_size.xy;
    vec2 place = vec2(<%points%>_at(5 * point), <%points%>_at(5 * point + 1)) / <%side%>;
    float own = <%points%>_at(i);
    if (axis > 1 || !is_in_unit_square(place)) {
        return own;
    }
    ivec2 cell = ivec2(place * vec2(size)), first = max(cell - <%radius%>, 0), last = min(cell + <%radius%>, size - 1);
    float total = 0.0, moment = 0.0, highest = 0.0;
    for (int y = first.y; y <= last.y; y++) {
        for (int x = first.x; x <= last.x; x++) {
            float confidence = lane(op_sigmoid(<%heat%>(ivec4(x, y, point >> 2, 0))), point & 3);
            total += confidence;
            moment += confidence * (axis == 0 ? float(x) / float(size.x) : float(y) / float(size.y));
            highest = max(highest, confidence);
        }
    }
    return highest >= 0.5 ? moment / total * <%side%> : own;
}

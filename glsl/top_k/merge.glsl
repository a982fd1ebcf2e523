// One round of a merge sort: merges pairs of sorted runs, and keeps the start of each result. To find entry n, a binary
// search works out how many of the first n entries come from each run.

// Past the end of a run, this returns a sentinel that sorts after every real entry.
ivec2 <%self%>_entry(int run, int index, int row) {
    int column = run * <%run%> + index;
    bool exists = index < <%run%> && column < <%runs%>_size.x;
    return exists ? <%runs%>(ivec4(column, row, 0, 0)).xy : ivec2(-0x7fffffff - 1, 0x7fffffff);
}

bool <%self%>_precedes(ivec2 a, ivec2 b) {
    return a.x > b.x || (a.x == b.x && a.y < b.y);
}

ivec4 <%self%>(ivec4 p) {
    int left = 2 * (p.x / <%kept%>), rank = p.x % <%kept%>;
    int low = max(rank - <%run%>, 0), high = min(rank, <%run%>);
    while (low < high) {
        int middle = (low + high) >> 1;
        if (<%self%>_precedes(<%self%>_entry(left, middle, p.y), <%self%>_entry(left + 1, rank - middle - 1, p.y))) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    ivec2 a = <%self%>_entry(left, low, p.y), b = <%self%>_entry(left + 1, rank - low, p.y);
    return ivec4(<%self%>_precedes(a, b) ? a : b, 0, 0);
}

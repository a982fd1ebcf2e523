// Concatenates up to eight tensors along x. Each is `span` wide, except perhaps the last one that is read.
vec4 <%self%>(ivec4 p) {
    int part = int(uint(p.x) / uint(<%span%>));
    p.x -= part * <%span%>;
    if (part == 0) return <%a%>(p);
    if (part == 1) return <%b%>(p);
    if (part == 2) return <%c%>(p);
    if (part == 3) return <%d%>(p);
    if (part == 4) return <%e%>(p);
    if (part == 5) return <%f%>(p);
    if (part == 6) return <%g%>(p);
    return <%h%>(p);
}

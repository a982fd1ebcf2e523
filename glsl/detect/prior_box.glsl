// PriorBox and PriorBoxClustered: the corners of each cell's boxes as fractions of the image, followed by the
// variances. Each column of `boxes` is one box. Row 0 has its corners relative to the cell, and row 1 says whether it
// is clipped.
float <%self%>_at(int i) {
    int corner = i & 3;
    if (i >= <%self%>_size.x) {
        return lane(<%variance%>, corner);
    }
    ivec4 place = coordinates(i >> 2, ivec4(<%boxes%>_size.x, <%cells%>.xy, 1));
    vec4 pixels = vec4(place.yzyz) * <%step%> + <%boxes%>(ivec4(place.x, 0, 0, 0));
    float value = lane(pixels / <%image%>, corner);
    return <%boxes%>(ivec4(place.x, 1, 0, 0)).x > 0.0 ? clamp(value, 0.0, 1.0) : value;
}

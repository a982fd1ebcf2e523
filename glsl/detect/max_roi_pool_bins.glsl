// The bins of each region, as (left, top, right, bottom) in texels, with right and bottom exclusive. A region is
// (batch, x1, y1, x2, y2). If its batch index is out of range, its bins are empty.
ivec2 <%self%>_edges(int bin, int bins, int first, int last) {
    float size = exact_quotient(float(max(last - first + 1, 1)), bins);
    return first + ivec2(floor(exact_product(size, bin)), ceil(exact_product(size, bin + 1)));
}

ivec4 <%self%>(ivec4 p) {
    vec4 head = <%regions%>(ivec4(0, 0, 0, p.w));
    vec4 corners = vec4(head.yzw, <%regions%>(ivec4(0, 0, 1, p.w)).x) * <%scale%>;
    ivec4 region = ivec4(round_away_from_zero(clamp(corners, -5e8, 5e8)));
    ivec2 columns = <%self%>_edges(p.x, <%self%>_size.x, region.x, region.z);
    ivec2 rows = <%self%>_edges(p.y, <%self%>_size.y, region.y, region.w);
    bool exists = head.x > -1.0 && head.x < float(<%map%>.w);
    return exists ? clamp(ivec4(columns.x, rows.x, columns.y, rows.y), ivec4(0), <%map%>.xyxy) : ivec4(0);
}

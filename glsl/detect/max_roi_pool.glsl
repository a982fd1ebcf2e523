// The maximum of each bin of each region, or 0 for an empty bin. On a large map, several parts share a bin's rows.
vec4 <%self%>(ivec4 p) {
    int part = p.y / <%bins%>_size.y;
    ivec4 bin = <%bins%>(ivec4(p.x, p.y - part * <%bins%>_size.y, 0, p.w));
    if (any(lessThanEqual(bin.zw, bin.xy))) {
        return vec4(0.0);
    }
    int batch = int(<%regions%>(ivec4(0, 0, 0, p.w)).x);
    vec4 largest = <%x%>(ivec4(bin.xy, p.z, batch));
    for (int y = bin.y + part; y < bin.w; y += <%parts%>) {
        for (int x = bin.x; x < bin.z; x++) {
            largest = max(largest, <%x%>(ivec4(x, y, p.z, batch)));
        }
    }
    return largest;
}

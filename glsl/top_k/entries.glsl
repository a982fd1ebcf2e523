// Makes the (key, index) pairs to sort, with a row for each line of the input along the axis. Larger keys sort first.
ivec4 <%self%>(ivec4 p) {
    int line = p.y / <%inner%>;
    <%INPUT%> value = <%x%>_at((line * (<%self%>_size.x - 1) + p.x) * <%inner%> + p.y);
#if <%FLOAT%>
    // A float's bits sort like an integer, apart from the sign. Both zeros get the same key, and NaN gets the largest.
    int bits = floatBitsToInt(value), magnitude = bits & 0x7fffffff;
    int key = bits < 0 && magnitude <= 0x7f800000 ? -magnitude : magnitude;
#elif <%UNSIGNED%>
    int key = int(value ^ 0x80000000u);
#else
    int key = value;
#endif
    return ivec4(key ^ <%invert%>, p.x, 0, 0);
}

// Adds up the sums of a convolution whose input slices were divided into parts. Each part is an item of their batch.
void main() {
    ivec4 p = position();
    vec4 total = vec4(0.0);
    for (int part = 0; part < <%parts%>; part++) {
        total += <%sums%>(ivec4(p.xyz, p.w * <%parts%> + part));
    }
    target0 = stored(p, total);
}

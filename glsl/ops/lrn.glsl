// Local response normalisation, over `reach.x` channels before each and `reach.y` after.
vec4 <%self%>(ivec4 p) {
    ivec4 channel = 4 * p.z + ivec4(0, 1, 2, 3);
    ivec4 first = max(channel - <%reach%>.x, 0);
    ivec4 last = min(channel + <%reach%>.y, <%x%>_size.z - 1);
    vec4 sum = vec4(0.0);
    for (int slice = first.x >> 2; slice <= last.w >> 2; slice++) {
        vec4 texel = <%x%>(ivec4(p.xy, slice, p.w));
        for (int i = 0; i < 4; i++) {
            ivec4 neighbour = ivec4(4 * slice + i);
            sum += choose(equal(clamp(neighbour, min(first, last), last), neighbour), vec4(texel[i] * texel[i]), vec4(0.0));
        }
    }
    return <%x%>(p) * op_pow(<%bias%> + <%scale%> * sum, vec4(-<%beta%>));
}

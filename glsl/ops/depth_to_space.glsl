// Spreads channels over blocks of pixels. `stride` is how far the source channel moves for a channel and for a pixel.
<%TEXEL%> <%self%>(ivec4 p) {
    ivec2 block = ivec2(uvec2(p.xy) / <%BLOCK%>u);
    ivec2 within = p.xy - block * <%BLOCK%>;
    ivec4 channel = min(4 * p.z + ivec4(0, 1, 2, 3), <%self%>_size.z - 1);
    ivec4 source = channel * <%stride%>.x + (within.y * <%BLOCK%> + within.x) * <%stride%>.y;
    return <%TEXEL%>(
        lane(<%x%>(ivec4(block, source.x >> 2, p.w)), source.x & 3),
        lane(<%x%>(ivec4(block, source.y >> 2, p.w)), source.y & 3),
        lane(<%x%>(ivec4(block, source.z >> 2, p.w)), source.z & 3),
        lane(<%x%>(ivec4(block, source.w >> 2, p.w)), source.w & 3)
    );
}

// Interleaves phases into a larger map, as a pixel shuffle does. Each phase is a range of whole slices of the input.
<%TEXEL%> <%self%>(ivec4 p) {
    const uvec2 factor = uvec2(<%COLUMNS%>, <%ROWS%>);
    uvec2 interleaved = uvec2(p.xy + <%start%>.xy);
    ivec2 phase = ivec2(interleaved % factor);
    return <%x%>(ivec4(interleaved / factor, (phase.y * <%COLUMNS%> + phase.x) * texels(<%self%>_size).z + p.z, p.w));
}

vec4 <%self%>(ivec4 p) {
    return <%moments%>(ivec4(p.xy, 4 * p.z + <%MOMENT%>, p.w));
}

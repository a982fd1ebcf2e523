// Stores a compute kernel's result. Positions past the end of the output are ignored.
layout(<%FORMAT%>, binding = 0) writeonly uniform highp <%IMAGE_TYPE%> target;

// Only the write is conditional, so that a thread's results can share what they fetch, such as a bias.
void store(ivec4 p, <%KERNEL_TEXEL%> value) {
    ivec4 within = min(p, output_texels - 1);
#if <%HAS_GAINS%>
    value *= <%gains%>(ivec4(within.z, 0, 0, 0));
#endif
    kernel_result = value;
    <%STORED%> texel = <%ENCODE%>(<%result%>(within));
    if (p == within) {
        imageStore(target, <%LAYOUT%>_texel(p, <%layout%>), texel);
    }
}

// A long pass is split into several dispatches. This is the first workgroup of the current one.
uniform ivec3 first_group;

ivec3 group_id() {
    return ivec3(gl_WorkGroupID) + first_group;
}

// How a compute kernel hands over a result. Positions past the end are dropped.
layout(<%FORMAT%>, binding = 0) writeonly uniform highp <%IMAGE_TYPE%> target;

void store(ivec4 p, <%KERNEL_TEXEL%> value) {
    if (all(lessThan(p, texels(output_size)))) {
        kernel_result = value;
        imageStore(target, <%LAYOUT%>_texel(p, <%layout%>), <%ENCODE%>(<%result%>(p)));
    }
}

// Dispatches are laid out in two dimensions only because one is limited to 65,535 groups.
int group_index() {
    return int(gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x);
}

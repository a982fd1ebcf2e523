// Stores a value that a kernel computes on its way, and that later passes read too.
layout(<%FORMAT%>, binding = 1) writeonly uniform highp <%IMAGE_TYPE%> side_target;

void store_side_result(ivec4 p) {
    imageStore(side_target, <%LAYOUT%>_texel(p, <%layout%>), <%ENCODE%>(<%value%>(p)));
}

// How a fragment kernel finds its position and hands over results: `target1 = stored(position() + one slice, value)`.
#define TARGETS <%TARGETS%>
layout(location = 0) out <%STORED%> target0;
#if TARGETS > 1
layout(location = 1) out <%STORED%> target1;
#endif
#if TARGETS > 2
layout(location = 2) out <%STORED%> target2;
#endif
#if TARGETS > 3
layout(location = 3) out <%STORED%> target3;
#endif

// The page that is drawn to, and the first target's layer in it.
uniform ivec2 layer;

// A texture can have more texels than its tensor. Those repeat the last ones, so that every read is in range.
ivec4 position() {
    return min(<%LAYOUT%>_position(ivec2(gl_FragCoord.xy), layer, output_size, <%layout%>), texels(output_size) - 1);
}

<%STORED%> stored(ivec4 p, <%KERNEL_TEXEL%> value) {
    kernel_result = value;
    return <%ENCODE%>(<%result%>(ivec4(p.xy, min(p.z, texels(output_size).z - 1), p.w)));
}

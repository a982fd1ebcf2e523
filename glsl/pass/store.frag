// A fragment kernel's position and outputs. It writes a result as `target0 = stored(position(), value)`.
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
#if TARGETS > 4
layout(location = 4) out <%STORED%> target4;
#endif
#if TARGETS > 5
layout(location = 5) out <%STORED%> target5;
#endif
#if TARGETS > 6
layout(location = 6) out <%STORED%> target6;
#endif
#if TARGETS > 7
layout(location = 7) out <%STORED%> target7;
#endif

// The page that is drawn to, and the first target's layer in it.
uniform ivec2 layer;

// A texture can have more texels than its tensor. Their positions are clamped, so that every read is in range.
ivec4 position() {
    return min(<%LAYOUT%>_position(ivec2(gl_FragCoord.xy), layer, <%layout%>), output_texels - 1);
}

<%STORED%> stored(ivec4 p, <%KERNEL_TEXEL%> value) {
    p = min(p, output_texels - 1);
#if <%HAS_GAINS%>
    value *= <%gains%>(ivec4(p.z, 0, 0, 0));
#endif
    kernel_result = value;
    <%STORED%> texel = <%ENCODE%>(<%result%>(p));
#if TARGETS == 1 && <%MAY_DISCARD%>
    // This never discards, but llvmpipe compiles a shader twice unless it might. Placed earlier, it would slow
    // compilation.
    if (layer.x < 0) discard;
#endif
    return texel;
}

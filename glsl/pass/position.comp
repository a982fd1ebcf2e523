// Finds the (x, y, slice, batch) that this thread computes. For some threads it is past the end of the output.
layout(local_size_x = <%THREADS%>) in;

#if <%ON_GRID%>
// This form needs no division. `bits` has the log2 of a workgroup's width, height and depth, and of the workgroups that
// are reserved for each batch item. Workgroups that read the same pixels run together.
ivec4 thread_position() {
    ivec4 bits = <%shape%>;
    ivec3 group = group_id();
    ivec3 local = (ivec3(gl_LocalInvocationID.x) >> ivec3(0, bits.x, bits.x + bits.y)) & ((ivec3(1) << bits.xyz) - 1);
    return ivec4((ivec3(group.y, group.z & ((1 << bits.w) - 1), group.x) << bits.xyz) + local, group.z >> bits.w);
}
#else
ivec4 thread_position() {
    return coordinates(group_id().x * <%THREADS%> + int(gl_LocalInvocationID.x), <%shape%>);
}
#endif

// Wraps a tensor's accessor by index with a range check.
#if AUDIT
<%SCALAR%> <%self%>_at_audited(int i) {
    ivec4 size = <%self%>_size;
    audit_within(ivec4(i), ivec4(size.x * size.y * size.z * size.w));
    return <%self%>_at(i);
}
#define <%self%>_at <%self%>_at_audited
#endif

// Wraps a tensor's accessor by position with a range check, and fills the unused lanes with NaN to catch any use of
// them.
#if AUDIT
<%TEXEL%> <%self%>_audited(ivec4 p) {
    audit_within(p, texels(<%self%>_size));
    <%TEXEL%> texel = <%self%>(p);
#if <%POISONS_LANES%>
    texel = choose(used_lanes(p.z, <%self%>_size), texel, audit_poison(texel));
#endif
    return texel;
}
#define <%self%> <%self%>_audited
#endif

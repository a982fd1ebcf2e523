// Each element searches the updates for those that target it, and applies them. The data is [outer, slots, inner], the
// updates are [outer, count, inner], and each target is a slot. Targets are [outer, count, spread], where spread is
// inner or 1.
<%SCALAR%> <%self%>_at(int i) {
    int within = i % <%inner%>;
    int slot = i / <%inner%> % <%slots%>;
    int first = i / <%inner%> / <%slots%> * <%count%>;
    int target_within = within % <%spread%>;
    <%TEXEL%> value = <%TEXEL%>(<%x%>_at(i));
    for (int row = first; row < first + <%count%>; row++) {
        if (<%targets%>_at(row * <%spread%> + target_within) == slot) {
            <%TEXEL%> update = <%TEXEL%>(<%updates%>_at(row * <%inner%> + within));
#if <%REPLACE%>
            value = update;
#else
            value = <%MERGE%>(value, update);
#endif
        }
    }
    return value.x;
}

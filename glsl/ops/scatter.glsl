// An element, after the updates whose target it is.
<%SCALAR%> <%self%>_at(int i) {
    <%TEXEL%> value = <%TEXEL%>(<%x%>_at(i));
    for (int update = 0; update < <%count%>; update++) {
        if (<%targets%>_at(update) == i) {
#if <%REPLACE%>
            value = <%TEXEL%>(<%updates%>_at(update));
#else
            value = <%MERGE%>(value, <%TEXEL%>(<%updates%>_at(update)));
#endif
        }
    }
    return value.x;
}

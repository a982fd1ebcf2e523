// The indices of the sorted entries, or the input's values there.
<%SCALAR%> <%self%>_at(int i) {
    ivec4 place = coordinates(i, ivec4(<%inner%>, <%k%>, 1, 1));
    int index = <%sorted%>(ivec4(place.y, place.w * <%inner%> + place.x, 0, 0)).y;
#if <%VALUES%>
    return <%x%>_at((place.w * <%extent%> + index) * <%inner%> + place.x);
#else
    return index;
#endif
}

// The update whose index is `i`, or else the element as it was.
// It bisects the sorted indices, and of equal ones it finds the last.
<%SCALAR%> <%self%>_at(int i) {
    int low = 0, high = <%count%>;
    while (high - low > 1) {
        int middle = (low + high) >> 1;
        if (<%sorted%>_at(middle) <= i) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return <%sorted%>_at(low) == i ? <%updates%>_at(<%order%>_at(low)) : <%x%>_at(i);
}

// Returns the update whose target index is `i`, or else the original element. It does a binary search of the sorted
// targets, and takes the last of equal ones.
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

// One level of a running sum or product. It merges a few elements that lie `gap` apart along the axis.
<%SCALAR%> <%self%>_at(int i) {
    int place = i / <%stride%> % <%extent%>;
    <%SCALAR%> total = <%SCALAR%>(<%IDENTITY%>);
    for (int tap = 0; tap < <%taps%>; tap++) {
        int offset = <%first%> + tap * <%gap%>;
        if (place + offset >= 0 && place + offset < <%extent%>) {
            total = total <%MERGE%> <%x%>_at(i + offset * <%stride%>);
        }
    }
    return total;
}

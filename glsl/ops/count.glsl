// 0, 1, 2 ...
int <%self%>_at(int i) {
    return i;
}

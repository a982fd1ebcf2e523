// Each element is its own row-major index: 0, 1, 2 ...
int <%self%>_at(int i) {
    return i;
}

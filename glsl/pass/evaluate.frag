// Evaluates a function at every position, one a fragment.
void main() {
    ivec4 p = position();
    target0 = stored(p, <%function%>(p));
}

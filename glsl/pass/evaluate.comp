// Evaluates a function at every position, one a thread.
layout(local_size_x = <%THREADS%>) in;

void main() {
    ivec4 p = coordinates(group_index() * <%THREADS%> + int(gl_LocalInvocationIndex), texels(output_size));
    if (p.w < output_size.w) {
        store(p, <%function%>(p));
    }
}

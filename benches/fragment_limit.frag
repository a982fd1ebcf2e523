// Nothing but multiply-adds, in four chains that do not wait for each other.
uniform float factor;
out vec4 result;

void main() {
    vec4 a = vec4(0.0, 1.0, 2.0, 3.0) + gl_FragCoord.x, b = a + 4.0, c = a + 8.0, d = a + 12.0;
    for (int i = 0; i < <%STEPS%>; i++) {
        a = a * factor + factor;
        b = b * factor + factor;
        c = c * factor + factor;
        d = d * factor + factor;
    }
    result = a + b + c + d;
}

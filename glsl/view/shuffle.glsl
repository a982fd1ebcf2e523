// A view that reorders whole texels. Each component of the position is split into mixed-radix digits, the lowest first,
// and each digit moves along one component of the input's position.
#define DIGIT(i, from, to) source.to += <%step%>(i) * next_digit(p.from, <%extent%>(i));
#define LAST_DIGIT(i, from, to) source.to += <%step%>(i) * p.from;

<%TEXEL%> <%self%>(ivec4 p) {
    ivec4 source = <%start%>;
    <%DIGITS%>
    return <%x%>(source).<%LANES%>;
}
#undef DIGIT
#undef LAST_DIGIT

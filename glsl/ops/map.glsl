// An elementwise function from glsl/math/.
<%TEXEL%> <%self%>(ivec4 p) {
    return <%WRAP%>(<%FUNCTION%>(
        <%a%>(p)
#if <%OPERANDS%> > 1
        , <%b%>(p)
#endif
#if <%OPERANDS%> > 2
        , <%c%>(p)
#endif
#if <%OPERANDS%> > 3
        , <%d%>(p)
#endif
#if <%OPERANDS%> > 4
        , <%e%>(p)
#endif
#if <%OPERANDS%> > 5
        , <%f%>(p)
#endif
    ));
}

// A fragment reports a fault by writing a marker that every format holds exactly. When a picture is drawn, the fragment
// is discarded instead, and tests look for the hole.
#if AUDIT
#undef main

void main() {
    audited_main();
    if (audit_fault) {
#ifdef TARGETS
        target0 = audit_convert(target0, ivec4(<%REPORT%>));
#else
        discard;
#endif
    }
}
#endif

// A fragment reports with a texel that every format holds exactly. A picture gets a hole instead, for tests to see.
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

// A thread that stores nothing can still read out of range, so the report has a buffer of its own.
#if AUDIT
#undef main
layout(std430, binding = 1) writeonly buffer Audit { int audit_report; };

void main() {
    audited_main();
    if (audit_fault) {
        audit_report = 1;
    }
}
#endif

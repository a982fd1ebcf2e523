// Checks the status of a call.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "glownet.h"

static void expect(GlownetStatus status, GlownetStatus wanted, const char *words, int line) {
    if (status != wanted || !strstr(glownet_last_error(), words)) {
        fprintf(stderr, "line %d: status %d, not %d: %s\n", line, status, wanted, glownet_last_error());
        exit(1);
    }
}
#define OK(call) expect(call, GLOWNET_STATUS_OK, "", __LINE__)
#define FAILS(call, kind, words) expect(call, GLOWNET_STATUS_##kind, words, __LINE__)

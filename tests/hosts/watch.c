// Stands in for eglGetProcAddress, and counts what glownet does with the functions that it gets there.

#define _GNU_SOURCE
#include "watch.h"

#include <EGL/egl.h>
#include <GLES3/gl3.h>
#include <dlfcn.h>
#include <string.h>

int objects_made, read_backs;

#define COUNT_OBJECTS(function)                                    \
    static void counted_##function(GLsizei count, GLuint *names) { \
        objects_made += count;                                     \
        function(count, names);                                    \
    }
COUNT_OBJECTS(glGenBuffers)
COUNT_OBJECTS(glGenFramebuffers)
COUNT_OBJECTS(glGenSamplers)
COUNT_OBJECTS(glGenTextures)
COUNT_OBJECTS(glGenVertexArrays)

static GLuint counted_glCreateProgram(void) {
    objects_made++;
    return glCreateProgram();
}

static void counted_glReadPixels(GLint x, GLint y, GLsizei width, GLsizei height, GLenum format, GLenum type,
                                 void *to) {
    read_backs++;
    glReadPixels(x, y, width, height, format, type, to);
}

static void *counted_glMapBufferRange(GLenum target, GLintptr offset, GLsizeiptr length, GLbitfield access) {
    read_backs += (access & GL_MAP_READ_BIT) != 0;
    return glMapBufferRange(target, offset, length, access);
}

typedef void (*Function)(void);

#define COUNTED(function) {#function, (Function)counted_##function}
static const struct {
    const char *name;
    Function function;
} counted[] = {
    COUNTED(glGenBuffers),      COUNTED(glGenFramebuffers), COUNTED(glGenSamplers), COUNTED(glGenTextures),
    COUNTED(glGenVertexArrays), COUNTED(glCreateProgram),   COUNTED(glReadPixels),  COUNTED(glMapBufferRange),
};

Function eglGetProcAddress(const char *name) {
    for (size_t i = 0; i < sizeof counted / sizeof *counted; i++) {
        if (!strcmp(name, counted[i].name)) {
            return counted[i].function;
        }
    }
    return ((PFNEGLGETPROCADDRESSPROC)dlsym(RTLD_NEXT, "eglGetProcAddress"))(name);
}

// What a host has before it calls glownet, for the C and Java tests.

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl3.h>
#include <assert.h>

static inline void make_context(void) {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    eglInitialize(display, NULL, NULL);
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context);
    assert(eglGetCurrentContext());
}

static inline GLuint new_texture(GLenum storage, int width, int height, GLenum format, GLenum type, const void *data) {
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, storage, width, height, 0, format, type, data);
    return texture;
}

static inline GLuint make_texture(int width, int height, const void *rgba) {
    return new_texture(GL_RGBA8, width, height, GL_RGBA, GL_UNSIGNED_BYTE, rgba);
}

static inline GLuint make_srgb_texture(int width, int height, const void *rgba) {
    return new_texture(GL_SRGB8_ALPHA8, width, height, GL_RGBA, GL_UNSIGNED_BYTE, rgba);
}

// A plane of a video frame, with one or two channels.
static inline GLuint make_plane(int channels, int width, int height, const void *bytes) {
    return new_texture(channels == 1 ? GL_R8 : GL_RG8, width, height, channels == 1 ? GL_RED : GL_RG, GL_UNSIGNED_BYTE,
                       bytes);
}

static inline GLuint make_float_texture(int width, int height) {
    return new_texture(GL_RGBA32F, width, height, GL_RGBA, GL_FLOAT, NULL);
}

// `type` is GL_UNSIGNED_BYTE or GL_FLOAT, as the texture has.
static inline void read_texture(GLuint texture, int width, int height, GLenum type, void *rgba) {
    GLuint framebuffer;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    glReadPixels(0, 0, width, height, GL_RGBA, type, rgba);
    glDeleteFramebuffers(1, &framebuffer);
    assert(glGetError() == GL_NO_ERROR);
}

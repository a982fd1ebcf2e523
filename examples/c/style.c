// Styles a texture on an EGL context of its own: style MODEL.onnx IN.ppm OUT.ppm. docs/c.md says how to build it.

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl3.h>
#include <stdio.h>
#include <stdlib.h>

#include "glownet.h"

static void require(bool holds, const char *complaint) {
    if (!holds) {
        fprintf(stderr, "error: %s\n", complaint);
        exit(1);
    }
}

static void check(GlownetStatus status) {
    require(status == GLOWNET_STATUS_OK, glownet_last_error());
}

static void *load_function(const char *name, void *user) {
    (void)user;
    return (void *)eglGetProcAddress(name);
}

static void make_context(void) {
    PFNEGLQUERYDEVICESEXTPROC query_devices = (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
    EGLDeviceEXT device;
    EGLint count = 0;
    require(query_devices && query_devices(1, &device, &count) && count > 0, "EGL has no device");
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, NULL);
    require(eglInitialize(display, NULL, NULL), "EGL does not start");
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
    require(context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context), "no OpenGL ES 3 context");
}

static GLuint make_texture(int width, int height, const void *rgb) {
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGB8, width, height, 0, GL_RGB, GL_UNSIGNED_BYTE, rgb);
    return texture;
}

// The part that an app with a context and a frame would write.
static void style(const char *model_path, GLuint frame, GLuint styled, int width, int height) {
    GlownetDevice *device;
    GlownetModel *model;
    GlownetNetwork *network;
    check(glownet_device_new(load_function, NULL, &device));
    check(glownet_model_open(model_path, &model));
    check(glownet_network_new(device, model, NULL, &network));

    GlownetImage source = glownet_image(GLOWNET_TEXTURE, frame, width, height);
    GlownetImage target = glownet_image(GLOWNET_TEXTURE, styled, width, height);
    source.scale = target.scale = 255;
    check(glownet_network_render(network, &source, &target));

    glownet_network_free(network);
    glownet_model_free(model);
    glownet_device_free(device);
}

int main(int argc, char **argv) {
    require(argc == 4, "usage: style MODEL.onnx IN.ppm OUT.ppm");
    FILE *file = fopen(argv[2], "rb");
    require(file, "the picture cannot be opened");
    int width, height, white;
    bool is_ppm = fscanf(file, "P6 %4d %4d %4d%*c", &width, &height, &white) == 3;
    require(is_ppm && width > 0 && height > 0 && white == 255, "the picture is not an 8-bit PPM without comments");
    size_t area = (size_t)width * height;
    unsigned char *pixels = malloc(area * 4);
    require(pixels && fread(pixels, 3, area, file) == area, "the picture is cut short");
    fclose(file);

    make_context();
    GLuint frame = make_texture(width, height, pixels), styled = make_texture(width, height, NULL), framebuffer;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, styled, 0);
    style(argv[1], frame, styled, width, height);
    // The framebuffer is still bound: glownet has put it back.
    glReadPixels(0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);

    file = fopen(argv[3], "wb");
    require(file, "the result cannot be written");
    fprintf(file, "P6\n%d %d\n255\n", width, height);
    for (size_t i = 0; i < area; i++) {
        fwrite(pixels + 4 * i, 1, 3, file);
    }
    require(!ferror(file) && fclose(file) == 0, "the result cannot be written");
    free(pixels);
    return 0;
}

// Gives Desktop.java what GLSurfaceView and GLES30 give an Android app.

#include <jni.h>

#include "host.h"

JNIEXPORT void JNICALL Java_Desktop_makeContext(JNIEnv *env, jclass type) {
    make_context();
}

JNIEXPORT jint JNICALL Java_Desktop_makeTexture(JNIEnv *env, jclass type, jint width, jint height, jobject rgba) {
    return make_texture(width, height, (*env)->GetDirectBufferAddress(env, rgba));
}

JNIEXPORT void JNICALL Java_Desktop_read(JNIEnv *env, jclass type, jint texture, jint width, jint height, jobject rgba) {
    read_texture(texture, width, height, (*env)->GetDirectBufferAddress(env, rgba));
}

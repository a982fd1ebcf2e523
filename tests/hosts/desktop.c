// The native methods of Host.java.

#include <jni.h>

#include "host.h"
#include "watch.h"

JNIEXPORT void JNICALL Java_Host_makeContext(JNIEnv *env, jclass type) {
    make_context();
}

JNIEXPORT jint JNICALL Java_Host_makeTexture(JNIEnv *env, jclass type, jint width, jint height, jobject rgba) {
    return make_texture(width, height, (*env)->GetDirectBufferAddress(env, rgba));
}

JNIEXPORT jint JNICALL Java_Host_makeSrgbTexture(JNIEnv *env, jclass type, jint width, jint height, jobject rgba) {
    return make_srgb_texture(width, height, (*env)->GetDirectBufferAddress(env, rgba));
}

JNIEXPORT jint JNICALL Java_Host_makePlane(JNIEnv *env, jclass type, jint channels, jint width, jint height,
                                           jobject bytes) {
    return make_plane(channels, width, height, (*env)->GetDirectBufferAddress(env, bytes));
}

JNIEXPORT jint JNICALL Java_Host_makeFloatTexture(JNIEnv *env, jclass type, jint width, jint height) {
    return make_float_texture(width, height);
}

JNIEXPORT void JNICALL Java_Host_read(JNIEnv *env, jclass type, jint texture, jint width, jint height, jobject rgba) {
    read_texture(texture, width, height, GL_UNSIGNED_BYTE, (*env)->GetDirectBufferAddress(env, rgba));
}

JNIEXPORT void JNICALL Java_Host_readFloats(JNIEnv *env, jclass type, jint texture, jint width, jint height,
                                            jobject rgba) {
    read_texture(texture, width, height, GL_FLOAT, (*env)->GetDirectBufferAddress(env, rgba));
}

JNIEXPORT jint JNICALL Java_Host_objectsMade(JNIEnv *env, jclass type) {
    return objects_made;
}

JNIEXPORT jint JNICALL Java_Host_readBacks(JNIEnv *env, jclass type) {
    return read_backs;
}

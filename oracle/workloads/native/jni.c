/* The native half of surefoot.Jni. */
#include <jni.h>

JNIEXPORT void JNICALL Java_surefoot_Jni_empty(JNIEnv *env, jclass holder)
{
}

JNIEXPORT jobject JNICALL Java_surefoot_Jni_self(JNIEnv *env, jobject self)
{
    return self;
}

JNIEXPORT jlong JNICALL Java_surefoot_Jni_sum(JNIEnv *env, jclass holder, jint a, jlong b, jint c,
                                              jlong d, jint e, jlong f, jint g, jlong h, jdouble i,
                                              jfloat j)
{
    return a + b + c + d + e + f + g + h + (jlong)i + (jlong)j;
}

JNIEXPORT void JNICALL Java_surefoot_Jni_raise(JNIEnv *env, jclass holder, jthrowable failure)
{
    (*env)->Throw(env, failure);
}

JNIEXPORT jint JNICALL Java_surefoot_Jni_callBack(JNIEnv *env, jclass holder, jint depth)
{
    static jmethodID callback;
    if (!callback)
        callback = (*env)->GetStaticMethodID(env, holder, "callback", "(I)I");
    return callback ? (*env)->CallStaticIntMethod(env, holder, callback, depth) : 0;
}

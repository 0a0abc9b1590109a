/* Native methods of Stage.java, each of which runs a task. */
#include <jni.h>

JNIEXPORT void JNICALL Java_Stage_callBack(JNIEnv *env, jobject self, jobject task)
{
    (void)self;
    jmethodID run = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, task), "run", "()V");
    (*env)->CallVoidMethod(env, task, run);
}

JNIEXPORT void JNICALL Java_Stage_callBackInClassLock(JNIEnv *env, jclass self, jobject task)
{
    Java_Stage_callBack(env, self, task);
}

JNIEXPORT void JNICALL Java_Stage_callBackWithoutLock(JNIEnv *env, jclass self, jobject task)
{
    Java_Stage_callBack(env, self, task);
}

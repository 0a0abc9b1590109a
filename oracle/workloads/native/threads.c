/* The native half of surefoot.Threads. */
#include <jni.h>
#include <pthread.h>

struct visits {
    JavaVM *vm;
    jclass holder;
    jmethodID method;
    jint times;
};

static void *visit_repeatedly(void *argument)
{
    const struct visits *visits = argument;
    JavaVM *vm = visits->vm;
    for (jint i = 0; i < visits->times; i++) {
        JNIEnv *env = NULL;
        if ((*vm)->AttachCurrentThread(vm, (void **)&env, NULL) != JNI_OK)
            break;
        (*env)->CallStaticVoidMethod(env, visits->holder, visits->method);
        (*vm)->DetachCurrentThread(vm);
    }
    return NULL;
}

JNIEXPORT void JNICALL Java_surefoot_Threads_attachRepeatedly(JNIEnv *env, jclass holder,
                                                              jint times)
{
    struct visits visits = {.method = (*env)->GetStaticMethodID(env, holder, "visit", "()V"),
                            .times = times};
    if (!visits.method || (*env)->GetJavaVM(env, &visits.vm) != JNI_OK)
        return;
    visits.holder = (*env)->NewGlobalRef(env, holder);
    pthread_t thread;
    if (pthread_create(&thread, NULL, visit_repeatedly, &visits) == 0)
        pthread_join(thread, NULL);
    (*env)->DeleteGlobalRef(env, visits.holder);
}

/* The native half of surefoot.Mixed. */
#include <jni.h>
#include <stdlib.h>

struct comparator {
    JNIEnv *env;
    jclass holder;
    jmethodID method;
};

static int compare_in_java(const void *a, const void *b, void *context)
{
    const struct comparator *java = context;
    JNIEnv *env = java->env;
    if ((*env)->ExceptionCheck(env))
        return 0;
    return (*env)->CallStaticIntMethod(env, java->holder, java->method, *(const jint *)a,
                                       *(const jint *)b);
}

JNIEXPORT void JNICALL Java_surefoot_Mixed_sort(JNIEnv *env, jclass holder, jintArray array)
{
    struct comparator java = {env, holder,
                              (*env)->GetStaticMethodID(env, holder, "compare", "(II)I")};
    if (!java.method)
        return;
    jint *numbers = (*env)->GetIntArrayElements(env, array, NULL);
    if (!numbers)
        return;
    qsort_r(numbers, (size_t)(*env)->GetArrayLength(env, array), sizeof *numbers, compare_in_java,
            &java);
    (*env)->ReleaseIntArrayElements(env, array, numbers, 0);
}

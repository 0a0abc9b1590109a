/* The native half of surefoot.NoUnwindTables. Built twice, with ENTRY naming the JNI function. */
#include <jni.h>

static __attribute__((noinline)) jint fibonacci(jint n)
{
    /* Volatile, so that the calls stay calls and the frame has a local. */
    volatile jint result = n;
    if (n > 1) {
        result = fibonacci(n - 1);
        result += fibonacci(n - 2);
    }
    return result;
}

JNIEXPORT jint JNICALL ENTRY(JNIEnv *env, jclass holder, jint n)
{
    /* So large a frame is made with a shifted immediate on AArch64. */
    volatile jint results[16401];
    results[0] = fibonacci(n);
    return results[0];
}

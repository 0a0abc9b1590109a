/* The native half of surefoot.Crash. */
#include <jni.h>
#include <stdint.h>
#include <sys/mman.h>

/* A multiple of every page size. */
#define BLOCK ((uintptr_t)0x10000)

JNIEXPORT void JNICALL Java_surefoot_Crash_protectMiddle(JNIEnv *env, jclass holder,
                                                         jbyteArray array)
{
    jsize length = (*env)->GetArrayLength(env, array);
    /* HotSpot hands out the array itself here, never a copy. */
    jbyte *bytes = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
    uintptr_t middle = (uintptr_t)&bytes[length / 2];
    if (mprotect((void *)(middle & ~(BLOCK - 1)), 2 * BLOCK, PROT_NONE) != 0)
        (*env)->FatalError(env, "cannot protect the array");
    (*env)->ReleasePrimitiveArrayCritical(env, array, bytes, 0);
}

/* These two are exported so that the compiler keeps them whole, under their own names. */
__attribute__((noinline)) jint read_byte(const volatile jbyte *byte)
{
    return *byte;
}

__attribute__((noinline)) jint read_indirectly(const jbyte *bytes, jint index)
{
    volatile jint value = read_byte(&bytes[index]);
    return value;
}

JNIEXPORT jint JNICALL Java_surefoot_Crash_read(JNIEnv *env, jclass holder, jbyteArray array,
                                                jint index)
{
    jbyte *bytes = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
    jint value = read_indirectly(bytes, index);
    (*env)->ReleasePrimitiveArrayCritical(env, array, bytes, JNI_ABORT);
    return value;
}

/* The native half of surefoot.Staged. */
#include <jni.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Yama otherwise lets only ancestors trace a process. Without Yama the call fails, and is not
 * needed. */
JNIEXPORT void JNICALL Java_surefoot_Staged_letSiblingsTrace(JNIEnv *env, jclass holder)
{
    prctl(PR_SET_PTRACER, (unsigned long)getppid());
}

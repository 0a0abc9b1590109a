/* Lets Overhead.java turn the profiler's ticks on and off for its own thread. */
#include <jni.h>
#include <signal.h>

JNIEXPORT void JNICALL Java_Overhead_setSampled(JNIEnv *env, jclass type, jboolean is_sampled);

/* A CPU timer whose signal is blocked fires once, and then rests until that has been taken. */
JNIEXPORT void JNICALL Java_Overhead_setSampled(JNIEnv *env, jclass type, jboolean is_sampled)
{
    (void)env, (void)type;
    sigset_t tick;
    sigemptyset(&tick);
    sigaddset(&tick, SIGURG);
    pthread_sigmask(is_sampled ? SIG_UNBLOCK : SIG_BLOCK, &tick, NULL);
}

/* The native half of surefoot.Signals. HotSpot leaves SIGUSR1 to the application. */
#include <jni.h>
#include <pthread.h>
#include <signal.h>

enum {
    HANDLER_STEPS = 100000
};

static pthread_t target;

static __attribute__((noinline)) void step(int number)
{
    static volatile int progress;
    progress = number;
    (void)progress;
}

static void keep_busy(int signal)
{
    for (int i = 0; i < HANDLER_STEPS; i++)
        step(i);
}

JNIEXPORT void JNICALL Java_surefoot_Signals_install(JNIEnv *env, jclass holder)
{
    struct sigaction action = {.sa_handler = keep_busy, .sa_flags = SA_RESTART};
    target = pthread_self();
    if (sigaction(SIGUSR1, &action, NULL) != 0)
        (*env)->FatalError(env, "cannot handle SIGUSR1");
}

JNIEXPORT void JNICALL Java_surefoot_Signals_interrupt(JNIEnv *env, jclass holder)
{
    pthread_kill(target, SIGUSR1);
}

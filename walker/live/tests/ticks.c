/* Lets Overhead.java switch the profiler's ticks between two compilations. */
#include <jni.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/ioctl.h>

#define MAX_DESCRIPTOR 256

/* As in Overhead.Ticks. */
enum ticks {
    NONE,
    EMPTY,
    SAMPLED
};

JNIEXPORT jboolean JNICALL Java_Overhead_setTicks(JNIEnv *env, jclass type, jint ticks);

static void do_nothing(int number)
{
    (void)number;
}

JNIEXPORT jboolean JNICALL Java_Overhead_setTicks(JNIEnv *env, jclass type, jint ticks)
{
    static struct sigaction profilers;
    (void)env, (void)type;
    if (!profilers.sa_sigaction)
        sigaction(SIGPROF, NULL, &profilers);
    const struct sigaction other = {.sa_handler = ticks == NONE ? SIG_IGN : do_nothing,
                                    .sa_flags = SA_RESTART};
    sigaction(SIGPROF, ticks == SAMPLED ? &profilers : &other, NULL);
    /* Any other kind of descriptor refuses this. */
    unsigned long request = ticks == NONE ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE;
    jboolean has_perf_clocks = JNI_FALSE;
    for (int descriptor = 0; descriptor < MAX_DESCRIPTOR; descriptor++)
        has_perf_clocks |= ioctl(descriptor, request, 0) == 0;
    return has_perf_clocks;
}

/* A CPU profiler on Surefoot's agent: it prints each sample as a line of frames, outermost first.
 *
 *     cc -shared -fPIC -I$JAVA_HOME/include -I$JAVA_HOME/include/linux -o libtiny_profiler.so \
 *         tiny_profiler.c $(pkg-config --cflags --libs surefoot-agent)
 *     java -agentpath:$PWD/libtiny_profiler.so -jar app.jar */
#include <jvmti.h>
#include <signal.h>
#include <stdio.h>
#include <surefoot_agent.h>
#include <sys/time.h>

static surefoot_handle handle;

static void on_tick(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    (void)info;
    (void)surefoot_handle_request(handle, NULL, context, 0);
}

/* Runs on a thread of the agent's, so it may do anything. */
static void print(const struct surefoot_trace *trace, void *file)
{
    fputs(trace->outcome == SUREFOOT_INCOMPLETE ? "[incomplete]" : "[root]", file);
    for (size_t i = trace->count; i > 0; i--) {
        const struct sf_description *names = &trace->frames[i - 1].names;
        fprintf(file, ";%s%s%s", names->class_name, *names->class_name ? "." : "",
                *names->name ? names->name : names->module);
    }
    fputs(" 1\n", file);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): jvmti.h declares it */
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
    (void)options;
    (void)reserved;
    struct sf_error error;
    if (!surefoot_start(vm, "no-method-ids", &error) ||
        !(handle = surefoot_open(print, stdout, &error))) {
        fprintf(stderr, "%s\n", error.message);
        return JNI_ERR;
    }
    const struct sigaction action = {.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART};
    const struct itimerval every_5_ms = {{0, 5000}, {0, 5000}};
    sigaction(SIGPROF, &action, NULL);
    return setitimer(ITIMER_PROF, &every_5_ms, NULL);
}

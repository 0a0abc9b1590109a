/* The native methods of Neighbours.java. They know nothing of the agent. */
#include <dlfcn.h>
#include <errno.h>
#include <jni.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

/* Tests look for these functions in profiles. */
#if __has_attribute(noipa)
#define NAMED_FRAME __attribute__((noipa))
#else
#define NAMED_FRAME __attribute__((noinline))
#endif

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition))

#define SMALL_THREAD_STACK (16 << 10)
#define SMALL_THREAD_LOCALS (3 << 10)
#define ROOM_BESIDE_SIGNAL_FRAME 1024
#define GOROUTINE_STACK 512
#define GO_SIGNAL_STACK (32 << 10)
/* A sampler needs a while to leave a signal, and the default action of most is fatal. */
#define LEAST_MS_WITH_SIGNALS 200

static _Thread_local __attribute__((tls_model("initial-exec"))) int64_t spin_us;

static void give_up(const char *condition)
{
    fprintf(stderr, "FAILED: %s: %s\n", condition, strerror(errno));
    _exit(EXIT_FAILURE);
}

static int64_t microseconds(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

static int64_t now_ms(void)
{
    return microseconds(CLOCK_MONOTONIC) / 1000;
}

/* Uses `spin_us` of CPU time. */
NAMED_FRAME static int spin(void)
{
    int64_t end = microseconds(CLOCK_THREAD_CPUTIME_ID) + spin_us;
    while (microseconds(CLOCK_THREAD_CPUTIME_ID) < end)
        for (volatile int i = 0; i < 20000; i++)
            continue;
    return 0;
}

struct job {
    void (*run)(void);
    int64_t spin_us;
};

static void *start_job(void *argument)
{
    const struct job *job = argument;
    spin_us = job->spin_us;
    job->run();
    return NULL;
}

/* A `stack_size` of 0 is the default. */
static void run_in_thread(void (*run)(void), int64_t time_us, size_t stack_size)
{
    pthread_attr_t attributes;
    pthread_t thread;
    struct job job = {run, time_us};
    pthread_attr_init(&attributes);
    REQUIRE(!stack_size || pthread_attr_setstacksize(&attributes, stack_size) == 0);
    REQUIRE(pthread_create(&thread, &attributes, start_job, &job) == 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

/* The stack ends at a guard page. */
static void run_on_stack(void (*run)(void), size_t size)
{
    size_t guard = (size_t)getpagesize();
    char *memory =
        mmap(NULL, guard + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ucontext_t caller, callee;
    REQUIRE(memory != MAP_FAILED && mprotect(memory, guard, PROT_NONE) == 0);
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = memory + guard, .ss_size = size};
    callee.uc_link = &caller;
    makecontext(&callee, run, 0);
    swapcontext(&caller, &callee);
    munmap(memory, guard + size);
}

/* NOLINTBEGIN(misc-unused-parameters): JNI passes them */

NAMED_FRAME static void in_small_thread(void)
{
    volatile uint8_t locals[SMALL_THREAD_LOCALS];
    locals[0] = 0;
    locals[0] += (uint8_t)spin();
}

JNIEXPORT void Java_Neighbours_smallThread(JNIEnv *env, jclass type, jint ms)
{
    size_t least = (size_t)PTHREAD_STACK_MIN;
    run_in_thread(in_small_thread, ms * INT64_C(1000),
                  least > SMALL_THREAD_STACK ? least : SMALL_THREAD_STACK);
}

NAMED_FRAME static void in_coroutine(void)
{
    spin();
}

JNIEXPORT void Java_Neighbours_coroutine(JNIEnv *env, jclass type, jint ms)
{
    spin_us = ms * INT64_C(1000);
    run_on_stack(in_coroutine, (size_t)sysconf(_SC_MINSIGSTKSZ) + ROOM_BESIDE_SIGNAL_FRAME);
}

static void ignore(int number)
{
}

static bool has_handler(int number, struct sigaction *action)
{
    return sigaction(number, NULL, action) == 0 && action->sa_handler != SIG_DFL &&
           action->sa_handler != SIG_IGN;
}

/* As Go does when it is loaded as a library. */
static void start_go_runtime(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (number == SIGURG) {
            action = (struct sigaction){.sa_handler = ignore, .sa_flags = SA_RESTART};
            sigfillset(&action.sa_mask);
        } else if (!has_handler(number, &action)) {
            continue;
        }
        action.sa_flags |= SA_ONSTACK;
        sigaction(number, &action, NULL);
    }
}

NAMED_FRAME static void in_goroutine(void)
{
    spin();
}

static void run_go_thread(void)
{
    stack_t signal_stack = {.ss_sp = malloc(GO_SIGNAL_STACK), .ss_size = GO_SIGNAL_STACK};
    REQUIRE(signal_stack.ss_sp && sigaltstack(&signal_stack, NULL) == 0);
    run_on_stack(in_goroutine, GOROUTINE_STACK);
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    free(signal_stack.ss_sp);
}

JNIEXPORT void Java_Neighbours_goRuntime(JNIEnv *env, jclass type, jint ms)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_go_runtime);
    run_in_thread(run_go_thread, ms * INT64_C(1000), 0);
}

/* The JDK's own handlers lie in libjvm, libnio and libnet. One for faults is a crash reporter's. */
static bool is_samplers(int number)
{
    struct sigaction action;
    Dl_info library;
    return number != SIGSEGV && number != SIGBUS && has_handler(number, &action) &&
           action.sa_handler != ignore && dladdr((void *)(uintptr_t)action.sa_handler, &library) &&
           !strstr(library.dli_fname, "/libjvm.so") && !strstr(library.dli_fname, "/libnio.so") &&
           !strstr(library.dli_fname, "/libnet.so") && !strstr(library.dli_fname, "/libjava.so");
}

NAMED_FRAME static void with_signals_taken(void)
{
    spin();
}

NAMED_FRAME static void with_signals_reset(void)
{
    spin();
}

JNIEXPORT void Java_Neighbours_signalTaker(JNIEnv *env, jclass type, jint ms)
{
    const struct sigaction own = {.sa_handler = ignore, .sa_flags = SA_RESTART | SA_ONSTACK};
    bool is_wanted[NSIG];
    for (int number = 1; number < NSIG; number++)
        is_wanted[number] = number == SIGPROF || is_samplers(number);
    for (int number = 1; number < NSIG; number++)
        if (is_wanted[number])
            sigaction(number, &own, NULL);
    spin_us = (ms > LEAST_MS_WITH_SIGNALS ? ms : LEAST_MS_WITH_SIGNALS) * INT64_C(1000);
    with_signals_taken();
    for (int number = 1; number < NSIG; number++)
        if (is_wanted[number])
            signal(number, SIG_DFL);
    spin_us = ms * INT64_C(1000);
    with_signals_reset();
}

JNIEXPORT jint Java_Neighbours_shortSleeps(JNIEnv *env, jclass type, jint ms)
{
    jint interrupted = 0;
    for (int64_t end = now_ms() + ms; now_ms() < end;)
        interrupted += nanosleep(&(struct timespec){.tv_nsec = 10000}, NULL) != 0 && errno == EINTR;
    return interrupted;
}

NAMED_FRAME static void in_short_thread(void)
{
    spin();
}

JNIEXPORT void Java_Neighbours_shortThreads(JNIEnv *env, jclass type, jint count, jint us)
{
    for (jint i = 0; i < count; i++)
        run_in_thread(in_short_thread, us, 0);
}

NAMED_FRAME static void in_blocked_thread(void)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    spin();
}

JNIEXPORT void Java_Neighbours_blockedThread(JNIEnv *env, jclass type, jint ms)
{
    run_in_thread(in_blocked_thread, ms * INT64_C(1000), 0);
}

JNIEXPORT jint Java_Neighbours_forks(JNIEnv *env, jclass type, jint ms)
{
    jint failed = 0;
    spin_us = 5000;
    for (int64_t end = now_ms() + ms; now_ms() < end;) {
        int status = 0;
        pid_t child = fork();
        if (child == 0)
            _exit(spin());
        failed += child < 0 || waitpid(child, &status, 0) != child || status != 0;
    }
    return failed;
}

typedef int plugin_function(int (*callback)(void));

NAMED_FRAME static void call_plugin_a(void *library)
{
    ((plugin_function *)(uintptr_t)dlsym(library, "plugin_a"))(spin);
}

NAMED_FRAME static void call_plugin_b(void *library)
{
    ((plugin_function *)(uintptr_t)dlsym(library, "plugin_b"))(spin);
}

/* The JVM tells its agents, if the function is another than before. */
static void bind_native_method(JNIEnv *env, jclass type)
{
    static void (*const functions[])(void) = {in_coroutine, in_goroutine};
    static _Atomic unsigned turn;
    const JNINativeMethod method = {"neverCalled", "()V", (void *)(uintptr_t)functions[turn++ % 2]};
    (*env)->RegisterNatives(env, type, &method, 1);
}

JNIEXPORT void Java_Neighbours_runPlugin(JNIEnv *env, jclass type, jstring path, jboolean is_b,
                                         jint ms)
{
    const char *text = (*env)->GetStringUTFChars(env, path, NULL);
    void *library = dlopen(text, RTLD_NOW);
    REQUIRE(library);
    (*env)->ReleaseStringUTFChars(env, path, text);
    spin_us = ms * INT64_C(500);
    (is_b ? call_plugin_b : call_plugin_a)(library);
    bind_native_method(env, type);
    (is_b ? call_plugin_b : call_plugin_a)(library);
    dlclose(library);
}

JNIEXPORT void Java_Neighbours_end(JNIEnv *env, jclass type, jstring how)
{
    const char *text = (*env)->GetStringUTFChars(env, how, NULL);
    if (strcmp(text, "exec") == 0)
        execlp("true", "true", NULL);
    raise(strcmp(text, "crash") == 0 ? SIGSEGV : SIGKILL);
}

/* NOLINTEND(misc-unused-parameters) */

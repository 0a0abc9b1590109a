/* The native methods of GuestTest.java: the agent's functions need no context, little stack, and
 * nobody's help with a bad address. */
#include "walker/core/base/array.h"
#include "walker/core/base/map.h"
#include "walker/live/tests/clock_hook.h"
#include "walker/live/tests/test_agent.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#define DEPTH 64
#define PROMISED_STACK_USE 512
#define PAINTED_SIZE 8192
#define PAINT 0xa5
#define WILD_WALKS 3000
#define FLICKERING_SIZE (64 << 10)

static jvmtiEnv *tool;
static bool has_finished;

static struct surefoot_call_frame java_frames[DEPTH];
static struct surefoot_call_trace java = {.frames = java_frames};
static _Alignas(max_align_t) char buffer[DEPTH * 400];
static const struct surefoot_trace *mixed;
static bool was_accepted;

SF_INLINE void call_all_three(void *context)
{
    surefoot_AsyncGetCallTrace(&java, DEPTH, context);
    mixed = surefoot_walk(context, buffer, sizeof buffer);
    was_accepted = surefoot_request(context, 0);
}

/* A null context */

#define STACK_TEXT_SIZE 4096
static char requested_stack[STACK_TEXT_SIZE];

static void append(char *text, const char *name)
{
    size_t length = strlen(text);
    snprintf(text + length, STACK_TEXT_SIZE - length, "%s;", name);
}

/* Innermost first, with only the names that this test has given. */
static void describe(const struct surefoot_trace *trace, void *text)
{
    *(char *)text = '\0';
    for (size_t i = 0; i < trace->count; i++) {
        const struct sf_description *names = &trace->frames[i].names;
        if (names->class_name[0] || strncmp(names->name, "walk_here", strlen("walk_here")) == 0)
            append(text, names->name);
    }
    if (trace->outcome == SUREFOOT_INCOMPLETE || strstr(trace->frames[0].names.module, "surefoot"))
        append(text, "(wrong)");
}

static void deliver_requests(void)
{
    struct sf_error error;
    EXPECT(surefoot_set_receiver(describe, requested_stack, &error));
}

static void expect_text(const char *found, const char *expected)
{
    if (strcmp(found, expected) != 0)
        printf("the stack is %s, not %s\n", found, expected);
    EXPECT(strcmp(found, expected) == 0);
}

static void expect_stacks(const char *java_names)
{
    char text[STACK_TEXT_SIZE] = "", expected[STACK_TEXT_SIZE];
    for (jint i = 0; i < java.num_frames; i++) {
        char *name = "?";
        (*tool)->GetMethodName(tool, java_frames[i].method_id, &name, NULL, NULL);
        append(text, name);
    }
    expect_text(text, java_names);
    snprintf(expected, sizeof expected, "walk_here;%s", java_names);
    describe(mixed, text);
    expect_text(text, expected);
    deliver_requests();
    EXPECT(was_accepted);
    expect_text(requested_stack, expected);
}

__attribute__((noinline)) void walk_here(void)
{
    java.env_id = test_env();
    call_all_three(NULL);
}

JNIEXPORT void Java_GuestTest_walkFromNativeMethod(void)
{
    do {
        sf_os_sleep(10 * SF_NS_PER_MS);
        walk_here();
    } while (mixed->outcome == SUREFOOT_INCOMPLETE); /* until there are unwind rules */
    walk_here();
    expect_stacks("walkFromNativeMethod;main;");
}

static void *run_native_thread(void *unused)
{
    walk_here();
    return unused;
}

JNIEXPORT void Java_GuestTest_walkFromNativeThread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, run_native_thread, NULL);
    pthread_join(thread, NULL);
    EXPECT(java.num_frames == -8);
    expect_stacks("");
}

JNIEXPORT void Java_GuestTest_walkFromNextClockCall(void)
{
    hook_next_clock_call(walk_here);
}

/* Any other call would have had a frame for the native method currentTimeMillis(). */
JNIEXPORT jboolean Java_GuestTest_wasLeafCall(void)
{
    expect_stacks("readClock;main;");
    return java.num_frames == 2;
}

/* The caller's stack */

static void in_handler(void (*handler)(int number, siginfo_t *info, void *context))
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
    sigfillset(&action.sa_mask);
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
}

static size_t most_stack_used;

/* No frame of this function's own lies in the paint. */
__attribute__((noinline)) static void measure_calls(void *context)
{
    volatile uint8_t *sp;
#if defined(__x86_64__)
    __asm__ volatile("mov %%rsp, %0" : "=r"(sp));
#else
    __asm__ volatile("mov %0, sp" : "=r"(sp));
#endif
    static struct surefoot_counts counts;
    for (size_t i = 1; i <= PAINTED_SIZE; i++)
        *(sp - i) = PAINT;
    call_all_three(context);
    surefoot_get_counts(&counts);
    size_t used = PAINTED_SIZE;
    while (used > 0 && *(sp - used) == PAINT)
        used--;
    most_stack_used = used > most_stack_used ? used : most_stack_used;
}

static void measure_in_handler(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)info;
    measure_calls(context);
    measure_calls(NULL);
}

/* This comes first, so that it includes whatever is done only once. */
JNIEXPORT void Java_GuestTest_measureStackUse(JNIEnv *env)
{
    java.env_id = env;
    deliver_requests();
    in_handler(measure_in_handler);
    printf("the agent took %zu bytes of the caller's stack\n", most_stack_used);
    EXPECT(most_stack_used > 0 && most_stack_used < PROMISED_STACK_USE);
}

/* Bad addresses */

static SF_HANDLER_LOCAL bool is_walking;
static struct sigaction earlier_actions[NSIG];

/* With libjsig, this gets what the JVM does not want. Without it, this comes first. */
static void report_crash(int number, siginfo_t *info, void *context)
{
    if (is_walking || earlier_actions[number].sa_handler == SIG_DFL) {
        printf("the crash reporter has met signal %d\n", number);
        fflush(stdout);
        _exit(EXIT_FAILURE);
    }
    earlier_actions[number].sa_sigaction(number, info, context);
}

JNIEXPORT void Java_GuestTest_installCrashReporter(void)
{
    const struct sigaction action = {.sa_sigaction = report_crash, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, &earlier_actions[SIGSEGV]);
    sigaction(SIGBUS, &action, &earlier_actions[SIGBUS]);
}

static uint64_t *flickering;
static _Atomic bool is_flickering;
static uint64_t true_pcs[DEPTH];
static size_t true_pc_count;
static unsigned unreadable_walks, deep_walks;

static uint64_t random_word(void)
{
    static _Thread_local uint64_t count;
    return sf_hash_word(sf_hash_word(++count));
}

static uint64_t flickering_address(void)
{
    return (uintptr_t)&flickering[random_word() % (FLICKERING_SIZE / sizeof *flickering)];
}

/* Most look enough like a frame's words to lead a walk on. */
static uint64_t wild_word(void)
{
    switch (random_word() % 8) {
    case 0:
        return random_word() >> random_word() % 64;
    case 1:
    case 2:
    case 3:
        return flickering_address();
    default:
        return true_pcs[random_word() % true_pc_count];
    }
}

static void map_flickering(int protection)
{
    EXPECT(mmap(flickering, FLICKERING_SIZE, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
                -1, 0) == flickering);
}

/* Unlike munmap(), this keeps others from getting the addresses. */
static void *flicker(void *unused)
{
    while (is_flickering) {
        map_flickering(PROT_READ | PROT_WRITE);
        for (size_t i = 0; i < FLICKERING_SIZE / sizeof *flickering; i++)
            flickering[i] = wild_word();
        sf_os_sleep(100000);
        map_flickering(PROT_NONE);
        sf_os_sleep(50000);
    }
    return unused;
}

/* The thread's own stack has guard pages at its far end. */
static uint64_t wild_sp(void)
{
    uint64_t own_stack = (uintptr_t)__builtin_frame_address(0) - random_word() % (1 << 20) * 8 / 7;
    return random_word() % 4 ? flickering_address() : random_word() % 2 ? own_stack : wild_word();
}

static void walk_wild_context(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)info;
    ucontext_t wild = *(ucontext_t *)context;
#if defined(__x86_64__)
    for (int i = 0; i <= REG_RIP; i++)
        wild.uc_mcontext.gregs[i] = (greg_t)(i == REG_RSP ? wild_sp() : wild_word());
#else
    for (size_t i = 0; i < SF_COUNT_OF(wild.uc_mcontext.regs); i++)
        wild.uc_mcontext.regs[i] = wild_word();
    wild.uc_mcontext.pc = wild_word();
    wild.uc_mcontext.sp = wild_sp();
#endif
    is_walking = true;
    call_all_three(&wild);
    is_walking = false;
    for (size_t i = 0; i < mixed->count; i++)
        unreadable_walks += mixed->frames[i].frame.cause == SF_END_UNREADABLE_STACK;
    deep_walks += mixed->count > 1 && mixed->frames[1].frame.kind != SF_FRAME_GAP;
}

static void ignore_trace(const struct surefoot_trace *trace, void *context)
{
    (void)trace;
    (void)context;
}

JNIEXPORT void Java_GuestTest_walkWildContexts(JNIEnv *env)
{
    struct sf_error error;
    pthread_t thread;
    java.env_id = env;
    for (; true_pc_count < mixed->count; true_pc_count++)
        true_pcs[true_pc_count] = mixed->frames[true_pc_count].frame.pc;
    EXPECT(surefoot_set_receiver(ignore_trace, NULL, &error));
    flickering = sf_os_map(FLICKERING_SIZE);
    is_flickering = true;
    pthread_create(&thread, NULL, flicker, NULL);

    /* Every other walk runs with SIGSEGV blocked. */
    for (unsigned i = 0; i < WILD_WALKS || unreadable_walks < 100 || deep_walks < 100; i += 2) {
        ucontext_t here;
        getcontext(&here);
        walk_wild_context(0, NULL, &here);
        in_handler(walk_wild_context);
    }
    is_flickering = false;
    pthread_join(thread, NULL);
    has_finished = true;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): other agents split their options */
bool test_load(JavaVM *vm, char *options, struct sf_error *error)
{
    return surefoot_start(vm, options, error);
}

bool test_begin(jvmtiEnv *jvmti, struct sf_error *error)
{
    (void)error;
    tool = jvmti;
    return true;
}

bool test_end(void)
{
    return has_finished && !test_failures;
}

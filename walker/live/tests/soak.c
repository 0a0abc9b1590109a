/* Uses the agent in every way, from 10,000 signals for each second of a thread's CPU time. It fails
 * if a call allocates, locks or changes errno, if a request is lost, or if the drop-in gives an
 * error or differs from a fresh walk. It needs libinterposer.so preloaded. Options:
 *   stack    measures stack use too
 *   dense    doubles the rate
 *   reporter installs a crash reporter's handlers, which no walk may reach
 *   blocked  also signals threads that use no CPU time, as a wall-clock profiler does */
#include "walker/core/base/array.h"
#include "walker/core/base/error.h"
#include "walker/live/message.h"
#include "walker/live/sampler/sampler.h"
#include "walker/live/tests/drop_in_check.h"
#include "walker/live/tests/interposer.h"
#include "walker/live/tests/test_agent.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BUFFER_SETS 64
#define PROMISED_STACK (16U << 10)
#define PAINTED_STACK (2 * PROMISED_STACK)
#define PAINT 0xa5
#define MARKED_ERRNO 4711
#define SHOWN_REQUESTS 8
#define SHOWN_FRAMES 12
#define WALL_SIGNAL SIGVTALRM
#define WALL_PERIOD_NS SF_NS_PER_MS
/* Prime, so that it keeps step with no other choice. */
#define TURNS_PER_ODD_CONTEXT 61

struct buffers {
    atomic_flag is_taken;
    ucontext_t wild;
    struct surefoot_call_frame java[CHECKED_DEPTH];
    _Alignas(max_align_t) char mixed[CHECKED_DEPTH * 300];
};

static struct buffers buffer_sets[BUFFER_SETS];
static bool measures_stack, signals_blocked_threads, has_crash_reporter;
static SF_HANDLER_LOCAL bool is_in_agent;
static struct sigaction jvm_actions[NSIG];
static JavaVM *jvm;
static uint64_t start_ns, interval_ns;
static _Atomic int32_t seen_threads[32]; /* by tid; a thread may lose its slot */

static _Atomic uint64_t signals, null_contexts, wild_contexts;
static _Atomic uint64_t accepted, accepted_tags, refused, received, received_tags, nameless;
static _Atomic size_t deepest_stack;
static _Atomic(const char *) offence;

static void request(const ucontext_t *context, uint64_t tag)
{
    if (surefoot_request((void *)context, tag)) {
        accepted++;
        accepted_tags += tag;
    } else {
        refused++;
    }
}

/* Spoils about one register in four: with noise, with another's value, or by a few words. */
static void make_wild(const ucontext_t *context, uint64_t seed, ucontext_t *wild)
{
    memcpy(wild, context, offsetof(ucontext_t, uc_mcontext));
    wild->uc_mcontext = context->uc_mcontext;
#ifdef __x86_64__
    uint64_t *words = (uint64_t *)wild->uc_mcontext.gregs;
    const size_t count = REG_RIP + 1;
#else
    uint64_t *words = (uint64_t *)&wild->uc_mcontext + 1; /* x0 to x30, sp and pc */
    const size_t count = 33;
#endif
    for (size_t i = 0; i < count; i++) {
        seed = seed * UINT64_C(6364136223846793005) + 1;
        uint64_t choice = (seed >> 32) % 12;
        if (choice == 0)
            words[i] = seed;
        else if (choice == 1)
            words[i] = words[(seed >> 40) % count];
        else if (choice == 2)
            words[i] += (seed >> 56) - 128;
    }
}

/* No answer is wrong for a wild context. It must only leave the caches fit for the next walk. */
static void walk_wild_context(const ucontext_t *context, uint64_t turn, struct buffers *buffers)
{
    struct surefoot_call_trace trace = {test_env(), 0, buffers->java};
    make_wild(context, turn, &buffers->wild);
    surefoot_AsyncGetCallTrace(&trace, CHECKED_DEPTH, &buffers->wild);
    (void)surefoot_walk(&buffers->wild, buffers->mixed, sizeof buffers->mixed);
    wild_contexts++;
}

static void print_incomplete(const struct surefoot_trace *trace)
{
    printf("incomplete, with %s:\n", sf_end_name(sf_trace_cause(trace)));
    for (size_t i = 0; i < trace->count && i < SHOWN_FRAMES; i++) {
        const struct surefoot_frame *at = &trace->frames[i];
        printf("  %s %s %s+0x%" PRIx64 "\n", sf_frame_kind_name(at->frame.kind), at->names.name,
               at->names.module, at->names.module_offset);
    }
}

static void receive(const struct surefoot_trace *trace, void *unused)
{
    (void)unused;
    static unsigned incomplete;
    if (trace->outcome == SUREFOOT_INCOMPLETE && incomplete++ < SHOWN_REQUESTS)
        print_incomplete(trace);
    received++;
    received_tags += trace->tag;
    for (const struct surefoot_frame *at = trace->frames; at < trace->frames + trace->count; at++)
        nameless += at->frame.method && !(at->names.class_name[0] && at->names.name[0]);
}

__attribute__((noinline)) static void exercise(const ucontext_t *context, struct buffers *buffers)
{
    uint64_t turn = signals++;
    errno = MARKED_ERRNO;
    interposer_watch();
    is_in_agent = true;
    if (turn % TURNS_PER_ODD_CONTEXT == 1) {
        context = NULL;
        null_contexts++;
    }
    if (turn % TURNS_PER_ODD_CONTEXT == 2)
        walk_wild_context(context, turn, buffers);
    else if (turn % 8 == 1)
        request(context, turn);
    else if (turn % 8 == 2 || !test_env())
        (void)surefoot_walk((void *)context, buffers->mixed, sizeof buffers->mixed);
    else
        drop_in_check(context, buffers->java, turn % 16 == 3);
    is_in_agent = false;
    const char *called = interposer_verdict();
    if (called || errno != MARKED_ERRNO)
        offence = called ? called : "a change of errno";
}

/* Paints the stack below the caller, after finding how much of the last coat is gone. */
__attribute__((noinline)) static size_t repaint(void)
{
    unsigned char area[PAINTED_STACK];
    __asm__ volatile("" : "=m"(area));
    size_t intact = 0;
    while (intact < sizeof area && area[intact] == PAINT)
        intact++;
    memset(area, PAINT, sizeof area);
    __asm__ volatile("" : : "m"(area));
    return sizeof area - intact;
}

static void on_paced_tick(const ucontext_t *context, uint32_t intervals)
{
    (void)intervals;
    struct buffers *buffers = buffer_sets;
    while (atomic_flag_test_and_set(&buffers->is_taken))
        if (++buffers == buffer_sets + BUFFER_SETS)
            return;
    if (measures_stack)
        (void)repaint();
    exercise(context, buffers);
    size_t used = measures_stack ? repaint() : 0;
    if (used > deepest_stack)
        deepest_stack = used;
    atomic_flag_clear(&buffers->is_taken);
}

static void on_tick(const ucontext_t *context, uint32_t intervals)
{
    int32_t tid = signals_blocked_threads && test_env() ? sf_os_thread_id() : 0;
    if (tid)
        seen_threads[(size_t)tid % SF_COUNT_OF(seen_threads)] = tid;
    sf_sampler_pace(on_paced_tick, context, intervals);
}

static void on_wall_signal(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    (void)info;
    int saved_errno = errno;
    sf_sampler_pace(on_paced_tick, context, 1);
    errno = saved_errno;
}

static void keep_signalling(void)
{
    for (pid_t pid = getpid();; sf_os_sleep(WALL_PERIOD_NS))
        for (size_t i = 0; i < SF_COUNT_OF(seen_threads); i++)
            if (seen_threads[i])
                (void)tgkill(pid, seen_threads[i], WALL_SIGNAL);
}

static bool start_wall_clock(struct sf_error *error)
{
    pthread_t thread;
    struct sigaction action = {.sa_sigaction = on_wall_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sf_os_fill_asynchronous_signals(&action.sa_mask);
    sigaction(WALL_SIGNAL, &action, NULL);
    return sf_os_start_thread("soak-wall", keep_signalling, &thread, error);
}

/* It sees every fault first or, with libjsig, those that the JVM does not want. */
static void on_fault(int signal, siginfo_t *info, void *context)
{
    if (is_in_agent || jvm_actions[signal].sa_handler == SIG_DFL) {
        dprintf(STDOUT_FILENO, "a crash %s a walk, at %p\n", is_in_agent ? "in" : "outside",
                info->si_addr);
        abort();
    }
    jvm_actions[signal].sa_sigaction(signal, info, context);
}

static void install_crash_reporter(void)
{
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER};
    sigaction(SIGSEGV, &action, &jvm_actions[SIGSEGV]);
    sigaction(SIGBUS, &action, &jvm_actions[SIGBUS]);
}

bool test_load(JavaVM *vm, char *options, struct sf_error *error)
{
    jvm = vm;
    measures_stack = strstr(options, "stack");
    signals_blocked_threads = strstr(options, "blocked");
    has_crash_reporter = strstr(options, "reporter");
    interval_ns = strstr(options, "dense") ? 50000 : 100000;
    interposer_watch();
    void *volatile allocation = malloc(1);
    free(allocation);
    if (!interposer_verdict())
        return sf_fail(error, "libinterposer.so is not preloaded");
    return surefoot_start(vm, NULL, error) && surefoot_set_receiver(receive, NULL, error);
}

bool test_begin(jvmtiEnv *jvmti, struct sf_error *error)
{
    (void)jvmti;
    if (has_crash_reporter)
        install_crash_reporter();
    if (!drop_in_check_init(jvm, error))
        return false;
    start_ns = sf_os_now_ns();
    return sf_sampler_start(interval_ns, on_tick, NULL, error) &&
           (!signals_blocked_threads || start_wall_clock(error));
}

static bool expect(bool condition, const char *expectation)
{
    if (!condition)
        printf("expected %s\n", expectation);
    return condition;
}

bool test_end(void)
{
    struct sf_error ignored;
    struct surefoot_counts counts;
    sf_sampler_stop();
    for (size_t i = 0; i < BUFFER_SETS; i++)
        while (atomic_flag_test_and_set(&buffer_sets[i].is_taken))
            sf_os_sleep(SF_NS_PER_MS);
    (void)surefoot_set_receiver(NULL, NULL, &ignored);
    surefoot_get_counts(&counts);

    printf("%" PRIu64 " signals, %" PRIu64 " a second; %" PRIu64 " null and %" PRIu64
           " wild contexts\n",
           signals, signals * SF_NS_PER_SECOND / (sf_os_now_ns() - start_ns), null_contexts,
           wild_contexts);
    bool passed = expect(drop_in_check_report(), "whole answers that equal fresh walks");
    sf_counts_print(&counts, "requests", stdout);
    if (measures_stack)
        printf("at most %zu bytes of stack\n", deepest_stack);
    if (offence)
        printf("in a signal handler: %s\n", offence);

    passed &= expect(received > 0, "some requests");
    passed &= expect(!offence, "no allocation, lock or change of errno");
    passed &= expect(nameless == 0, "a name for every Java frame");
    passed &= expect(deepest_stack < PROMISED_STACK, "less stack than the header promises");
    passed &= expect(received == accepted && received_tags == accepted_tags,
                     "each accepted request to be delivered once");
    return passed & expect(counts.requests == accepted + refused &&
                               counts.outcomes[SUREFOOT_DROPPED] == refused,
                           "every request to be counted");
}

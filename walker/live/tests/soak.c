/* Uses the agent in every way, from 10,000 signals for each second of a thread's CPU time. It fails
 * if a call allocates, locks or changes errno, if a request is lost, or if a cached walk differs
 * from a fresh one. It needs libinterposer.so preloaded. The option "stack" measures stack use too,
 * and "dense" doubles the rate. */
#include "walker/core/base/array.h"
#include "walker/core/base/error.h"
#include "walker/core/walk/inspect.h"
#include "walker/live/message.h"
#include "walker/live/sampler/sampler.h"
#include "walker/live/tests/interposer.h"
#include "walker/live/tests/test_agent.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define DEPTH 256
#define BUFFER_SETS 64
#define PROMISED_STACK (16U << 10)
#define PAINTED_STACK (2 * PROMISED_STACK)
#define PAINT 0xa5
#define MARKED_ERRNO 4711
#define SHOWN_FAILURES 8
#define SHOWN_FRAMES 12

struct buffers {
    atomic_flag is_taken;
    struct surefoot_call_frame java[DEPTH];
    _Alignas(max_align_t) char mixed[DEPTH * 300];
};

/* The first Java frame that two walks disagree on. A walk that has ended has zeros there. */
struct difference {
    bool exists;
    jint depth;
    struct surefoot_call_frame cached;
    struct sf_frame fresh;
};

static struct difference last_differences[SHOWN_FAILURES];
static jint last_errors[SHOWN_FAILURES];
static struct buffers buffer_sets[BUFFER_SETS];
static struct sf_walker *fresh_walker;
static bool measures_stack;
static uint64_t start_ns, interval_ns;

static _Atomic uint64_t signals, drop_in_walks, drop_in_errors, compared, stale;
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

/* An error code says little, so the same context is requested too, for receive() to show. */
static jint ask_drop_in(const ucontext_t *context, struct buffers *buffers)
{
    struct surefoot_call_trace trace = {test_env(), 0, buffers->java};
    surefoot_AsyncGetCallTrace(&trace, DEPTH, (void *)context);
    drop_in_walks++;
    if (trace.num_frames < 0) {
        last_errors[drop_in_errors++ % SF_COUNT_OF(last_errors)] = trace.num_frames;
        request(context, 0);
    }
    return trace.num_frames;
}

static struct difference compare_frames(const struct sf_trace *fresh,
                                        const struct surefoot_call_frame *cached, jint count)
{
    jint next = 0;
    for (const struct sf_frame *at = fresh->frames; at < fresh->frames + fresh->count; at++) {
        if (!at->method)
            continue;
        if (next == count)
            return (struct difference){.exists = true, .depth = next, .fresh = *at};
        if ((uint64_t)cached[next].method_id != at->method_id ||
            (at->bci >= 0 && at->kind != SF_FRAME_JNI && cached[next].lineno != at->bci))
            return (struct difference){true, next, cached[next], *at};
        next++;
    }
    if (next == count || fresh->end == SF_END_TOO_DEEP)
        return (struct difference){0};
    return (struct difference){.exists = true, .depth = next, .cached = cached[next]};
}

static struct difference compare_with_fresh_walk(const ucontext_t *context, struct buffers *buffers)
{
    static struct sf_frame frames[DEPTH];
    struct sf_trace fresh = {.frames = frames, .capacity = DEPTH};
    struct sf_thread thread = test_thread(context);
    jint count = ask_drop_in(context, buffers);
    sf_walker_forget(fresh_walker);
    int saved_errno = errno;
    sf_walk_java(fresh_walker, &thread, &fresh);
    test_forget_memory();
    errno = saved_errno;
    if (count < 0 || fresh.gaps > 0 || (fresh.end != SF_END_ROOT && fresh.end != SF_END_TOO_DEEP))
        return (struct difference){0};
    compared++;
    return compare_frames(&fresh, buffers->java, count);
}

/* Other threads may make a jmethodID, or move a frozen frame, between two walks; a stale entry
 * would still be there at the second try. */
static void check_cache(const ucontext_t *context, struct buffers *buffers)
{
    static atomic_flag is_busy;
    if (atomic_flag_test_and_set(&is_busy))
        return;
    struct difference found = compare_with_fresh_walk(context, buffers);
    if (found.exists)
        found = compare_with_fresh_walk(context, buffers);
    if (found.exists)
        last_differences[stale++ % SF_COUNT_OF(last_differences)] = found;
    atomic_flag_clear(&is_busy);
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
    if (trace->outcome == SUREFOOT_INCOMPLETE && incomplete++ < SHOWN_FAILURES)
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
    if (turn % 8 == 1)
        request(context, turn);
    else if (turn % 8 == 2 || !test_env())
        (void)surefoot_walk((void *)context, buffers->mixed, sizeof buffers->mixed);
    else if (turn % 16 == 3)
        check_cache(context, buffers);
    else
        (void)ask_drop_in(context, buffers);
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
    sf_sampler_pace(on_paced_tick, context, intervals);
}

bool test_load(JavaVM *vm, char *options, struct sf_error *error)
{
    measures_stack = strcmp(options, "stack") == 0;
    interval_ns = strcmp(options, "dense") == 0 ? 50000 : 100000;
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
    fresh_walker = test_walker_create(error);
    start_ns = sf_os_now_ns();
    return fresh_walker && sf_sampler_start(interval_ns, on_tick, NULL, error);
}

static bool expect(bool condition, const char *expectation)
{
    if (!condition)
        printf("expected %s\n", expectation);
    return condition;
}

static void print_failures(void)
{
    for (size_t i = 0; i < drop_in_errors && i < SF_COUNT_OF(last_errors); i++)
        printf("the drop-in gave error %d\n", last_errors[i]);
    for (size_t i = 0; i < stale && i < SF_COUNT_OF(last_differences); i++) {
        const struct difference *at = &last_differences[i];
        printf("at depth %d: cached id %p, bci %d; fresh id 0x%" PRIx64 ", bci %d, %s\n", at->depth,
               (void *)at->cached.method_id, at->cached.lineno, at->fresh.method_id, at->fresh.bci,
               sf_frame_kind_name(at->fresh.kind));
    }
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

    printf("%" PRIu64 " signals, %" PRIu64 " a second; %" PRIu64 " errors in %" PRIu64
           " drop-in walks; %" PRIu64 " of %" PRIu64 " differ from a fresh walk\n",
           signals, signals * SF_NS_PER_SECOND / (sf_os_now_ns() - start_ns), drop_in_errors,
           drop_in_walks, stale, compared);
    print_failures();
    sf_counts_print(&counts, "requests", stdout);
    if (measures_stack)
        printf("at most %zu bytes of stack\n", deepest_stack);
    if (offence)
        printf("in a signal handler: %s\n", offence);

    bool passed = expect(compared > 0 && received > 0, "some walks of each kind");
    passed &= expect(!offence, "no allocation, lock or change of errno");
    passed &= expect(stale == 0, "cached walks to equal fresh ones");
    passed &= expect(nameless == 0, "a name for every Java frame");
    passed &= expect(deepest_stack < PROMISED_STACK, "less stack than the header promises");
    passed &= expect(received == accepted && received_tags == accepted_tags,
                     "each accepted request to be delivered once");
    return passed & expect(counts.requests == accepted + refused &&
                               counts.outcomes[SUREFOOT_DROPPED] == refused,
                           "every request to be counted");
}

/* The native methods of OtherThreads.java. The sampler is a thread that the JVM does not know. */
#include "walker/core/base/array.h"
#include "walker/core/base/map.h"
#include "walker/live/tests/api_test.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>

#define HOLD_SIGNAL SIGPROF
#define BUFFER_SIZE (1U << 20)
#define POLL_NS (SF_NS_PER_MS / 10)

static struct target {
    JNIEnv *env;
    pthread_t thread;
    int32_t tid;
    ucontext_t last_context;
} targets[4];

static _Alignas(max_align_t) char own_buffer[BUFFER_SIZE], buffer[BUFFER_SIZE];
static const struct surefoot_trace *const own = (const void *)own_buffer;
static const struct surefoot_trace *const found = (const void *)buffer;
static _Atomic(ucontext_t *) held;
static _Atomic bool may_go_on;

static void wait_for_sampler(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)info;
    EXPECT(surefoot_walk(context, own_buffer, sizeof own_buffer));
    held = context;
    while (!atomic_exchange(&may_go_on, false))
        sf_os_sleep(POLL_NS);
    held = NULL;
}

static ucontext_t *suspend(struct target *target)
{
    struct sigaction action = {.sa_sigaction = wait_for_sampler, .sa_flags = SA_SIGINFO};
    sigaction(HOLD_SIGNAL, &action, NULL);
    pthread_kill(target->thread, HOLD_SIGNAL);
    while (!held)
        sf_os_sleep(POLL_NS);
    target->last_context = *held;
    return held;
}

static void resume(void)
{
    may_go_on = true;
    while (held)
        sf_os_sleep(POLL_NS);
}

JNIEXPORT jint Java_OtherThreads_enrol(JNIEnv *env)
{
    static _Atomic jint count;
    jint number = count++;
    targets[number] =
        (struct target){.env = env, .thread = pthread_self(), .tid = sf_os_thread_id()};
    return number;
}

JNIEXPORT jboolean Java_OtherThreads_hasEnv(JNIEnv *env, jclass type, jint number, jobject thread)
{
    (void)type;
    return surefoot_env_of(env, thread) == (number < 0 ? NULL : targets[number].env);
}

struct sampling {
    struct target *target;
    size_t descents;
    jint times, received;
};

static void expect_targets_stack(const struct surefoot_trace *trace,
                                 const struct sampling *sampling)
{
    EXPECT(trace->outcome != SUREFOOT_INCOMPLETE && trace->tid == sampling->target->tid);
    EXPECT(count_frames(trace, "OtherThreads$Target", "descend") == sampling->descents);
    EXPECT(count_frames(trace, "", "wait_for_sampler") + count_frames(trace, "", "sample") == 0);
}

static void receive(const struct surefoot_trace *trace, void *context)
{
    struct sampling *sampling = context;
    expect_targets_stack(trace, sampling);
    EXPECT(trace->tag == (uint64_t)sampling->received++);
}

/* A safepoint may deoptimise frames between the two walks, which changes no method. */
static void expect_what_the_target_found(void)
{
    EXPECT(found->count == own->count);
    for (size_t i = 0; i < own->count && !test_failures; i++)
        EXPECT(found->frames[i].frame.method_id == own->frames[i].frame.method_id &&
               strcmp(found->frames[i].names.name, own->frames[i].names.name) == 0);
}

static void *sample(void *context)
{
    struct sampling *sampling = context;
    struct sf_error error;
    JNIEnv *env = sampling->target->env;
    surefoot_handle handle = surefoot_open(receive, sampling, &error);
    for (jint i = 0; i < sampling->times; i++) {
        ucontext_t *suspended = suspend(sampling->target);
        EXPECT(surefoot_walk_thread(env, suspended, buffer, sizeof buffer) == SUREFOOT_OK);
        EXPECT(surefoot_handle_request(handle, env, suspended, (uint64_t)i) == SUREFOOT_OK);
        expect_targets_stack(found, sampling);
        expect_what_the_target_found();
        resume();
    }
    EXPECT(surefoot_stop(handle, NULL, &error) && sampling->received == sampling->times);
    return NULL;
}

JNIEXPORT void Java_OtherThreads_expectFrames(JNIEnv *env, jclass type, jint number, jint descents,
                                              jint times)
{
    (void)env;
    (void)type;
    pthread_t sampler;
    struct sampling sampling = {&targets[number], (size_t)descents, times, 0};
    pthread_create(&sampler, NULL, sample, &sampling);
    pthread_join(sampler, NULL);
}

static enum surefoot_status walk(void *env, void *context)
{
    return surefoot_walk_thread(env, context, buffer, sizeof buffer);
}

static void expect_no_trace(const struct surefoot_trace *trace, void *unused)
{
    (void)unused;
    EXPECT(!trace);
}

/* Each word of the context in turn is noise. That is an error, or a trace of whatever it finds. */
static void walk_spoilt_contexts(JNIEnv *env, const ucontext_t *context)
{
    unsigned refusals = 0;
    const size_t size = sizeof *context < 512 ? sizeof *context : 512;
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        ucontext_t spoilt = *context;
        uint64_t noise = sf_hash_word(at + 1);
        memcpy((char *)&spoilt + at, &noise, sizeof noise);
        enum surefoot_status status = surefoot_walk_thread(env, &spoilt, buffer, 8192);
        EXPECT(status == SUREFOOT_OK || status == SUREFOOT_BAD_CONTEXT);
        refusals += status == SUREFOOT_BAD_CONTEXT;
    }
    EXPECT(refusals == 1);
}

JNIEXPORT void Java_OtherThreads_expectRefusals(JNIEnv *own_env, jclass type, jint number,
                                                jint another)
{
    (void)type;
    JNIEnv *env = targets[number].env;
    ucontext_t *context = suspend(&targets[number]);
    char *unreadable = (char *)sf_os_map_stack(SF_SMALLEST_PAGE) - SF_SMALLEST_PAGE - 512;
    void *const junk[] = {unreadable, (void *)8, (void *)-8, own_buffer + BUFFER_SIZE / 2};
    for (size_t i = 0; i < SF_COUNT_OF(junk); i++) {
        EXPECT(walk(junk[i], context) == SUREFOOT_BAD_THREAD);
        EXPECT(walk(env, junk[i]) == SUREFOOT_BAD_CONTEXT);
    }
    EXPECT(walk(env, NULL) == SUREFOOT_BAD_CONTEXT);
    EXPECT(walk(targets[another].env, context) == SUREFOOT_BAD_CONTEXT);
    EXPECT(walk(own_env, context) == SUREFOOT_BAD_CONTEXT);
    walk_spoilt_contexts(env, context);

    struct sf_error error;
    struct surefoot_counts counts;
    surefoot_handle handle = surefoot_open(expect_no_trace, NULL, &error);
    EXPECT(surefoot_handle_request(handle, env + 1, context, 0) == SUREFOOT_BAD_THREAD);
    EXPECT(surefoot_handle_request(handle, env, NULL, 0) == SUREFOOT_BAD_CONTEXT);
    EXPECT(surefoot_stop(handle, &counts, &error) && counts.requests == 0);
    resume();

    /* The caller may name itself. */
    EXPECT(walk(own_env, NULL) == SUREFOOT_OK && found->tid == sf_os_thread_id());
    EXPECT(count_frames(found, "OtherThreads", "expectRefusals") == 1);
}

/* Against the contract, the thread runs, and then exits. */
JNIEXPORT void Java_OtherThreads_walkUntilGone(JNIEnv *env, jclass type, jint number)
{
    (void)env;
    (void)type;
    struct target *target = &targets[number];
    while (sf_os_cpu_ns_of(target->tid) > 0)
        (void)walk(target->env, &target->last_context);
    EXPECT(walk(target->env, &target->last_context) == SUREFOOT_BAD_THREAD);
}

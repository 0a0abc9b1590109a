#include "oracle/sample/suspended_threads.h"

#include "oracle/jvm/methods.h"
#include "oracle/jvm/own_jvm.h"
#include "oracle/jvm/suspension.h"
#include "oracle/jvm/threads.h"
#include "oracle/link/recorder_link.h"
#include "oracle/sample/sampling.h"
#include "walker/api/base.h"
#include "walker/api/live.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SAMPLE_SIGNAL SIGVTALRM
#define ROUND_PERIOD_US 100000
/* Stacks at safepoints are easy to walk, so on a busy machine they must not crowd out the timer's
 * samples. */
#define TIMER_SAMPLES_PER_ROUND 50
/* jstack starts a JVM of its own, so it runs in few rounds. */
#define FIRST_JSTACK_ROUND 10
#define ROUNDS_PER_JSTACK 100
#define MAX_THREADS_PER_ROUND 64
#define ATTEMPTS 20

static pthread_mutex_t round_lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_ended;
static struct sf_map stacks_seen;

struct suspended_thread {
    jthread suspended; /* itself, or the virtual thread that it carries */
    pid_t tid;
    struct sf_claim *claims;
    struct sf_account account;
    uint64_t hash; /* of its stack */
    bool is_cut_short;
};

/* The thread that is being asked to sample itself. */
static struct {
    _Atomic pid_t tid; /* until its handler has begun */
    const struct sf_account *account;
    bool was_sampled;
    sem_t done;
} target;

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)info;
    int saved_errno = errno;
    pid_t self = gettid();
    if (atomic_compare_exchange_strong(&target.tid, &self, 0)) {
        target.was_sampled = sf_take_sample(context, target.account);
        sem_post(&target.done);
    }
    errno = saved_errno;
}

/* False if the thread does not take the signal, as when it has ended or blocks it. */
static bool interrupt(pid_t tid)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    target.tid = tid;
    if (!tgkill(getpid(), tid, SAMPLE_SIGNAL) &&
        !TEMP_FAILURE_RETRY(sem_timedwait(&target.done, &deadline)))
        return true;
    return !atomic_exchange(&target.tid, 0) && !TEMP_FAILURE_RETRY(sem_wait(&target.done));
}

static bool may_be_mounting_or_unmounting(jmethodID top)
{
    const struct sf_probe_method *method = sf_methods_find(top);
    return method && (strstr(method->name, "jdk/internal/vm/Continuation.") ||
                      strstr(method->name, "java/lang/VirtualThread"));
}

/* On Zero 21 and 25, JVMTI and jstack stop after the first frame of every thread. */
static bool may_be_cut_short(size_t frame_count)
{
    return sf_own_jvm()->is_zero && frame_count == 1;
}

static bool account_of_trace(const struct sf_scopes *trace, struct suspended_thread *thread)
{
    size_t count = trace->count < SF_PROBE_MAX_FRAMES ? trace->count : SF_PROBE_MAX_FRAMES;
    struct sf_claim *claims = count ? calloc(count + 2, sizeof *claims) : NULL;
    if (!claims)
        return false;
    struct sf_account account = {
        .claims = claims, .lists = SF_CLAIM_JAVA, .source = SF_SOURCE_JVMTI};
    if (may_be_mounting_or_unmounting(trace->items[0].method)) {
        claims[account.count++] = SF_HOLE(SF_CLAIM_JAVA);
        account.cause = "JVMTI hides the frames that mount and unmount a virtual thread";
    }
    for (size_t i = 0; i < count; i++) {
        struct sf_claim claim = {.method = (uint64_t)trace->items[i].method,
                                 .bci = trace->items[i].bci,
                                 .flags = SF_CLAIM_JAVA};
        claims[account.count++] = claim;
        thread->hash =
            sf_hash_word(sf_hash_word(thread->hash ^ claim.method) ^ (uint32_t)claim.bci);
    }
    thread->is_cut_short = may_be_cut_short(count);
    if (count < trace->count || thread->is_cut_short) {
        claims[account.count++] = SF_HOLE(SF_CLAIM_JAVA);
        account.cause = thread->is_cut_short ? "JVMTI lists only the top frame" : "too many frames";
    }
    thread->claims = claims;
    thread->account = account;
    return true;
}

/* Threads without Java frames run on: jstack needs the signal dispatcher and attach listener. JDK 8
 * can crash if it is asked anything about a thread that is free to end, so suspension comes first.
 */
static bool suspend(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, struct suspended_thread *stopped)
{
    static struct sf_scopes trace;
    *stopped = (struct suspended_thread){.suspended = sf_suspend_and_trace(env, thread, &trace)};
    if (!stopped->suspended)
        return false;
    stopped->tid = sf_thread_id_of(thread);
    if (stopped->tid && account_of_trace(&trace, stopped))
        return true;
    (*jvmti)->ResumeThread(jvmti, stopped->suspended);
    return false;
}

/* An idle thread would give the same snapshot in every round, so stacks seen before are skipped. */
static void sample_suspended(const struct suspended_thread *thread, bool even_if_seen)
{
    if (sf_map_find(&stacks_seen, thread->hash) && !even_if_seen)
        return;
    sf_map_put(&stacks_seen, thread->hash, 0);
    target.account = &thread->account;
    for (int i = 0; i < ATTEMPTS && interrupt(thread->tid) && !target.was_sampled; i++)
        usleep(1000);
}

/* Sampling pauses, since jstack might have to wait for a thread that a sample has parked. */
static void request_jstack(void)
{
    sf_sampling_pause();
    sf_link_request(SF_REQUEST_JSTACK);
    sf_sampling_resume();
}

static void run_round(jvmtiEnv *jvmti, JNIEnv *env, bool with_jstack)
{
    jint count = 0;
    jthread *threads = NULL;
    if ((*env)->PushLocalFrame(env, MAX_THREADS_PER_ROUND) != JNI_OK)
        return;
    jthread self = NULL;
    (*jvmti)->GetCurrentThread(jvmti, &self);
    (*jvmti)->GetAllThreads(jvmti, &count, &threads);
    struct suspended_thread stopped[MAX_THREADS_PER_ROUND];
    size_t stopped_count = 0;
    for (jint i = 0; i < count && stopped_count < MAX_THREADS_PER_ROUND; i++)
        if (!(*env)->IsSameObject(env, threads[i], self))
            stopped_count += suspend(jvmti, env, threads[i], &stopped[stopped_count]);
    for (size_t i = 0; i < stopped_count; i++)
        with_jstack &= !stopped[i].is_cut_short;
    if (with_jstack)
        request_jstack();
    for (size_t i = 0; i < stopped_count; i++)
        sample_suspended(&stopped[i], with_jstack);
    if (with_jstack)
        sf_link_request(SF_REQUEST_RESUME);
    for (size_t i = 0; i < stopped_count; i++) {
        (*jvmti)->ResumeThread(jvmti, stopped[i].suspended);
        free(stopped[i].claims);
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)threads);
    (*env)->PopLocalFrame(env, NULL);
}

static void JNICALL run_rounds(jvmtiEnv *jvmti, JNIEnv *env, void *unused)
{
    (void)unused;
    sf_threads_mark_probe_thread();
    uint64_t samples_at_last_round = 0;
    for (unsigned round = 0; sf_link_is_up(); round++) {
        usleep(ROUND_PERIOD_US);
        bool with_jstack = round % ROUNDS_PER_JSTACK == FIRST_JSTACK_ROUND;
        if (!with_jstack && sf_sampling_count() - samples_at_last_round < TIMER_SAMPLES_PER_ROUND)
            continue;
        samples_at_last_round = sf_sampling_count();
        pthread_mutex_lock(&round_lock);
        if (!has_ended)
            run_round(jvmti, env, with_jstack);
        pthread_mutex_unlock(&round_lock);
    }
    sf_sampler_stop();
}

bool sf_suspended_sampling_start(JNIEnv *env, struct sf_error *error)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sem_init(&target.done, 0, 0);
    sigaction(SAMPLE_SIGNAL, &action, NULL);

    jvmtiEnv *jvmti = sf_own_jvm()->jvmti;
    jclass type = (*env)->FindClass(env, "java/lang/Thread");
    jmethodID constructor = (*env)->GetMethodID(env, type, "<init>", "(Ljava/lang/String;)V");
    jthread thread =
        (*env)->NewObject(env, type, constructor, (*env)->NewStringUTF(env, "surefoot"));
    if (!thread || (*jvmti)->RunAgentThread(jvmti, thread, run_rounds, NULL,
                                            JVMTI_THREAD_NORM_PRIORITY) != JVMTI_ERROR_NONE)
        return sf_fail(error, "cannot start the probe's thread");
    return true;
}

void sf_suspended_sampling_end(void)
{
    pthread_mutex_lock(&round_lock);
    has_ended = true;
    pthread_mutex_unlock(&round_lock);
}

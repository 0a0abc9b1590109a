#include "oracle/step/controller.h"

#include "oracle/jvm/own_jvm.h"
#include "oracle/jvm/suspension.h"
#include "oracle/link/recorder_link.h"
#include "oracle/step/grading.h"
#include "oracle/step/guarded_memory.h"
#include "oracle/step/interpreted.h"
#include "oracle/step/pacing.h"
#include "oracle/step/signals.h"
#include "oracle/step/skip.h"
#include "walker/api/base.h"

#include <time.h>

#define NANOSECONDS 1000000000U
#define MAX_WAITS 32
/* The CPU time after which a skipped function is assumed to have called Java code and not to return
 * soon. */
#define LONGEST_SKIP_NS 5000000U

static jvmtiEnv *jvmti;
static struct sf_error *failure;

/* Guards the list, and keeps a thread from ending while the controller works on it. */
static pthread_mutex_t threads_lock = PTHREAD_MUTEX_INITIALIZER;
static struct sf_stepped_thread *threads;

static uint64_t read_clock(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * NANOSECONDS + (uint64_t)time.tv_nsec;
}

static uint64_t cpu_time_of(const struct sf_stepped_thread *thread)
{
    clockid_t clock;
    return pthread_getcpuclockid(thread->pthread, &clock) == 0 ? read_clock(clock) : 0;
}

static jthread suspend_and_trace(JNIEnv *env, struct sf_stepped_thread *thread)
{
    jthread suspended = sf_suspend_and_trace(env, thread->object, &thread->trace);
    if (suspended)
        sf_chunks_of(env, thread->object, &thread->chunks);
    return suspended;
}

static void seed(JNIEnv *env, struct sf_stepped_thread *thread)
{
    jthread suspended = suspend_and_trace(env, thread);
    thread->state = suspended ? SF_THREAD_SEEDED : SF_THREAD_IDLE;
    if (suspended) {
        sf_signal_begin(thread);
        (*jvmti)->ResumeThread(jvmti, suspended);
    }
}

static void serve_trace(JNIEnv *env, struct sf_stepped_thread *thread)
{
    jthread suspended = suspend_and_trace(env, thread);
    enum sf_trace_state wanted = SF_TRACE_WANTED;
    atomic_compare_exchange_strong(&thread->trace_state, &wanted,
                                   suspended ? SF_TRACE_READY : SF_TRACE_NONE);
    if (suspended)
        (*jvmti)->ResumeThread(jvmti, suspended);
}

/* Reserves the thread for a new burst, if it has used CPU time since the last check. */
static bool try_to_reserve(struct sf_stepped_thread *thread)
{
    enum sf_thread_state state = thread->state;
    uint64_t cpu_time = cpu_time_of(thread);
    bool same_skip = thread->skips == thread->skips_at_last_check;
    if (state == SF_THREAD_SKIPPING && same_skip && cpu_time - thread->cpu_time < LONGEST_SKIP_NS)
        return false;
    bool has_run = cpu_time != thread->cpu_time;
    thread->cpu_time = cpu_time;
    thread->skips_at_last_check = thread->skips;
    /* A burst with steps that wait for their verdicts must run to its end. */
    bool may_cut_short = state == SF_THREAD_SKIPPING && same_skip &&
                         thread->trace_state == SF_TRACE_NONE && sf_skip_can_end_early();
    return has_run && (state == SF_THREAD_IDLE || may_cut_short) &&
           atomic_compare_exchange_strong(&thread->state, &state, SF_THREAD_RESERVED);
}

static void unlink_thread(const struct sf_stepped_thread *thread)
{
    struct sf_stepped_thread **link = &threads;
    while (*link && *link != thread)
        link = &(*link)->next;
    if (*link)
        *link = thread->next;
}

static void append_thread(struct sf_stepped_thread *thread)
{
    struct sf_stepped_thread **link = &threads;
    while (*link)
        link = &(*link)->next;
    thread->next = NULL;
    *link = thread;
}

static void seed_next_thread(JNIEnv *env)
{
    struct sf_stepped_thread *thread = threads;
    while (thread && !try_to_reserve(thread))
        thread = thread->next;
    if (thread) {
        unlink_thread(thread);
        append_thread(thread);
        seed(env, thread);
    }
}

static void serve_traces(JNIEnv *env)
{
    for (struct sf_stepped_thread *thread = threads; thread; thread = thread->next) {
        if (thread->trace_state == SF_TRACE_WANTED)
            serve_trace(env, thread);
    }
}

static void with_threads(JNIEnv *env, void (*work)(JNIEnv *))
{
    pthread_mutex_lock(&threads_lock);
    sf_walkers_refresh();
    if (!sf_pacing_vm_is_ending() && (*env)->PushLocalFrame(env, 16) == JNI_OK) {
        work(env);
        (*env)->PopLocalFrame(env, NULL);
    }
    pthread_mutex_unlock(&threads_lock);
}

/* Serves the bursts under way until the process has used this much CPU time, or has waited for many
 * times as long. True if none of them took a step. */
static bool let_run(JNIEnv *env, uint64_t microseconds)
{
    uint64_t steps = sf_graded_steps();
    uint64_t cpu_end = read_clock(CLOCK_PROCESS_CPUTIME_ID) + microseconds * 1000;
    for (int i = 0; i < MAX_WAITS && read_clock(CLOCK_PROCESS_CPUTIME_ID) < cpu_end; i++) {
        uint64_t end = read_clock(CLOCK_MONOTONIC) + microseconds * 1000 / 2;
        struct timespec deadline = {(time_t)(end / NANOSECONDS), (long)(end % NANOSECONDS)};
        while (sf_pacing_wait(&deadline))
            with_threads(env, serve_traces);
    }
    return sf_graded_steps() == steps;
}

static void JNICALL control(jvmtiEnv *environment, JNIEnv *env, void *argument)
{
    (void)environment, (void)argument;
    sf_chunks_init(env);
    let_run(env, sf_link_options()->delay_us);
    for (uint64_t turn = 0; !sf_pacing_vm_is_ending();) {
        uint64_t pause_us = sf_pacing_take_pause_us();
        if (!let_run(env, pause_us) || sf_pacing_should_stop())
            continue;
        if (turn++ % 2) {
            sf_walkers_refresh();
            sf_grading_arm_triggers();
        } else {
            with_threads(env, seed_next_thread);
        }
    }
}

static jthread controller;

static void JNICALL on_thread_start(jvmtiEnv *environment, JNIEnv *env, jthread object)
{
    (void)environment;
    if (!controller || (*env)->IsSameObject(env, object, controller))
        return;
    struct sf_stepped_thread *thread = sf_stepped_thread_open();
    if (!thread || thread->object)
        return;
    thread->object = (*env)->NewGlobalRef(env, object);
    pthread_mutex_lock(&threads_lock);
    append_thread(thread);
    pthread_mutex_unlock(&threads_lock);
}

static void JNICALL on_thread_end(jvmtiEnv *environment, JNIEnv *env, jthread object)
{
    (void)environment, (void)object;
    struct sf_stepped_thread *thread = sf_stepped_thread();
    if (!thread || !thread->object)
        return;
    thread->has_ended = true;
    pthread_mutex_lock(&threads_lock);
    unlink_thread(thread);
    pthread_mutex_unlock(&threads_lock);
    (*env)->DeleteGlobalRef(env, thread->object);
    thread->object = NULL;
}

static bool start_controller(JNIEnv *env)
{
    jclass type = (*env)->FindClass(env, "java/lang/Thread");
    jmethodID create = type ? (*env)->GetMethodID(env, type, "<init>", "(Ljava/lang/String;)V") : 0;
    jstring name = create ? (*env)->NewStringUTF(env, "Surefoot stepper") : NULL;
    jthread thread = name ? (*env)->NewObject(env, type, create, name) : NULL;
    controller = thread ? (*env)->NewGlobalRef(env, thread) : NULL;
    if (!controller || (*jvmti)->RunAgentThread(jvmti, controller, control, NULL,
                                                JVMTI_THREAD_MAX_PRIORITY) != JVMTI_ERROR_NONE)
        return sf_fail(failure, "cannot start the thread that controls stepping");
    return true;
}

static void JNICALL on_vm_init(jvmtiEnv *environment, JNIEnv *env, jthread object)
{
    sf_code_positions_init();
    if (!failure->message[0] && sf_processor_init(failure) && sf_signals_install(failure) &&
        sf_grading_init(failure) && sf_interpreted_init(&sf_guarded_memory, failure) &&
        start_controller(env))
        on_thread_start(environment, env, object);
}

/* Returns once no thread is suspended, and none will be. */
static void JNICALL on_vm_death(jvmtiEnv *environment, JNIEnv *env)
{
    (void)environment, (void)env;
    sf_pacing_note_vm_death();
    pthread_mutex_lock(&threads_lock);
    pthread_mutex_unlock(&threads_lock);
}

bool sf_step_start(struct sf_error *error)
{
    static const jvmtiEvent events[] = {JVMTI_EVENT_VM_INIT, JVMTI_EVENT_VM_DEATH,
                                        JVMTI_EVENT_THREAD_START, JVMTI_EVENT_THREAD_END};
    const jvmtiEventCallbacks callbacks = {.VMInit = on_vm_init,
                                           .VMDeath = on_vm_death,
                                           .ThreadStart = on_thread_start,
                                           .ThreadEnd = on_thread_end};
    JavaVM *vm = sf_own_jvm()->vm;
    failure = error;
    sf_pacing_init();
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK)
        return sf_fail(error, "this JVM has no JVMTI");
    if (!sf_suspension_init(jvmti, error))
        return false;
    jvmtiError result = (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    for (size_t i = 0; !result && i < SF_COUNT_OF(events); i++)
        result = (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, events[i], NULL);
    return !result || sf_fail(error, "JVMTI refuses stepping, with error %d", (int)result);
}

/* The agent's entry points and JVMTI events. */
#include "walker/core/base/array.h"
#include "walker/core/base/error.h"
#include "walker/live/agent/handles.h"
#include "walker/live/agent/java_threads.h"
#include "walker/live/agent/libraries.h"
#include "walker/live/agent/method_ids.h"
#include "walker/live/agent/options.h"
#include "walker/live/agent/pool.h"
#include "walker/live/agent/profile.h"
#include "walker/live/agent/samples.h"
#include "walker/live/sampler/sampler.h"

#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static jvmtiEnv *agent;
static _Atomic bool prints_counts;
static _Atomic bool makes_method_ids;
static bool is_sampling, is_live;

/* For embedders, or else for as long as a profile wants them. */
static void make_method_ids(jvmtiEnv *jvmti, jclass type)
{
    if (makes_method_ids)
        sf_make_method_ids(jvmti, type);
    else if (sf_samples_are_wanted())
        sf_make_method_ids_cheaply(jvmti, type);
}

static void make_all_method_ids(jvmtiEnv *jvmti, JNIEnv *env)
{
    jint count;
    jclass *classes;
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_CLASS_PREPARE, NULL);
    if ((*jvmti)->GetLoadedClasses(jvmti, &count, &classes) != JVMTI_ERROR_NONE)
        return;
    sf_expect_local_references(env, count);
    sf_renew_method_id_budget();
    for (jint i = 0; i < count; i++) {
        make_method_ids(jvmti, classes[i]);
        (*env)->DeleteLocalRef(env, classes[i]);
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)classes);
}

/* The part of starting that needs a running JVM. */
static bool go_live(JNIEnv *env, struct sf_error *error)
{
    jthread current;
    if ((*agent)->GetCurrentThread(agent, &current) != JVMTI_ERROR_NONE)
        return sf_fail(error, "the agent must be started on a Java thread");
    is_live = is_live || (sf_java_threads_init(env, current, error) && sf_pool_open(error));
    if (!is_live) {
        sf_profile_fail(error);
        return false;
    }
    if (makes_method_ids || sf_samples_are_wanted())
        make_all_method_ids(agent, env);
    sf_profile_meet_jvm(agent, env);
    return true;
}

static bool report(bool succeeded, const struct sf_error *error)
{
    if (!succeeded)
        fprintf(stderr, "surefoot: %s\n", error->message);
    return succeeded;
}

/* No Java code has run yet. Samples need the JVM's tables from here on. A failure comes again, and
 * is reported, once the JVM has started. */
static void JNICALL on_vm_start(jvmtiEnv *jvmti, JNIEnv *env)
{
    (void)jvmti;
    struct sf_error ignored;
    pthread_mutex_lock(&lock);
    const struct sf_vm *vm = is_sampling ? sf_pool_read_jvm(&ignored) : NULL;
    if (vm && sf_java_threads_init_early(env, vm))
        (void)sf_pool_open(&ignored);
    pthread_mutex_unlock(&lock);
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *env, jthread thread)
{
    (void)jvmti;
    (void)thread;
    struct sf_error error;
    pthread_mutex_lock(&lock);
    report(go_live(env, &error), &error);
    pthread_mutex_unlock(&lock);
}

static void JNICALL on_vm_death(jvmtiEnv *jvmti, JNIEnv *env)
{
    sf_profile_end_with_vm(jvmti, env);
    sf_handles_close();
    if (prints_counts)
        sf_handles_print_counts(stderr);
}

static void JNICALL on_thread_start(jvmtiEnv *jvmti, JNIEnv *env, jthread thread)
{
    sf_profile_note_thread(jvmti, env, thread, SF_MESSAGE_THREAD_STARTED);
    sf_sampler_add_this_thread();
}

static void JNICALL on_thread_end(jvmtiEnv *jvmti, JNIEnv *env, jthread thread)
{
    sf_profile_note_thread(jvmti, env, thread, SF_MESSAGE_THREAD_ENDED);
}

static void JNICALL on_class_prepare(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, jclass type)
{
    (void)env;
    (void)thread;
    make_method_ids(jvmti, type);
}

/* A JNI library has its symbols before its first method runs. Start-up is not kept waiting. */
static void JNICALL on_native_bind(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, jmethodID method,
                                   void *address, void **replacement)
{
    (void)jvmti;
    (void)env;
    (void)thread;
    (void)method;
    (void)address;
    (void)replacement;
    if (sf_pool_vm())
        sf_libraries_update();
}

/* None of these changes the code that the JVM generates. */
static bool subscribe(jvmtiEnv *jvmti, struct sf_error *error)
{
    static const jvmtiEvent events[] = {JVMTI_EVENT_VM_START,   JVMTI_EVENT_VM_INIT,
                                        JVMTI_EVENT_VM_DEATH,   JVMTI_EVENT_THREAD_START,
                                        JVMTI_EVENT_THREAD_END, JVMTI_EVENT_NATIVE_METHOD_BIND};
    /* JDK 8 lacks the second, and sends VMStart that early anyway. */
    jvmtiCapabilities offered = {0};
    (*jvmti)->GetPotentialCapabilities(jvmti, &offered);
    jvmtiCapabilities capabilities = {.can_generate_native_method_bind_events = 1,
                                      .can_generate_early_vmstart =
                                          offered.can_generate_early_vmstart};
    jvmtiEventCallbacks callbacks = {.VMStart = on_vm_start,
                                     .VMInit = on_vm_init,
                                     .VMDeath = on_vm_death,
                                     .ThreadStart = on_thread_start,
                                     .ThreadEnd = on_thread_end,
                                     .ClassPrepare = on_class_prepare,
                                     .NativeMethodBind = on_native_bind};
    jvmtiError result = (*jvmti)->AddCapabilities(jvmti, &capabilities);
    if (!result)
        result = (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    for (size_t i = 0; !result && i < SF_COUNT_OF(events); i++)
        result = (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, events[i], NULL);
    return !result || sf_fail(error, "JVMTI refuses the agent, with error %d", (int)result);
}

static bool prepare(JavaVM *vm, struct sf_error *error)
{
    jvmtiEnv *jvmti;
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_1) != JNI_OK)
        return sf_fail(error, "this JVM has no JVMTI");
    if (subscribe(jvmti, error) && sf_pool_prepare((uint64_t)*jvmti, error)) {
        agent = jvmti;
        return true;
    }
    (*jvmti)->DisposeEnvironment(jvmti);
    return false;
}

/* The library may be started many times: on the command line, by profilers, and by each attach. */
static bool start(JavaVM *vm, const struct sf_agent_options *options, struct sf_error *error)
{
    if (!agent && !prepare(vm, error))
        return false;
    if (options->prints_counts)
        prints_counts = true;
    if (!options->skips_method_ids)
        makes_method_ids = true;

    jvmtiPhase phase = JVMTI_PHASE_ONLOAD;
    void *env = NULL;
    (*agent)->GetPhase(agent, &phase);
    if (options->wants_profile) {
        is_sampling = true;
        sf_libraries_update(); /* a sample's frames are named at once */
    }
    if (options->wants_profile &&
        !sf_profile_start(&options->profile, phase != JVMTI_PHASE_LIVE, error))
        return false;
    if (phase != JVMTI_PHASE_LIVE)
        return true;
    (*vm)->GetEnv(vm, &env, JNI_VERSION_1_6);
    return go_live(env, error);
}

uint32_t surefoot_version(void)
{
    return sf_version();
}

bool surefoot_start(JavaVM *vm, const char *options, struct sf_error *error)
{
    struct sf_agent_options parsed = {0};
    char *text = strdup(options ? options : "");
    if (!text)
        return sf_fail_no_memory(error);
    pthread_mutex_lock(&lock);
    bool started = sf_agent_options_parse(text, &parsed, error) && start(vm, &parsed, error);
    pthread_mutex_unlock(&lock);
    free(text);
    return started;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
    (void)reserved;
    struct sf_error error;
    return report(surefoot_start(vm, options, &error), &error) ? JNI_OK : JNI_ERR;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved)
{
    return Agent_OnLoad(vm, options, reserved);
}

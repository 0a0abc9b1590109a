/* The probe's entry point and JVMTI events. */
#include "oracle/jvm/agct.h"
#include "oracle/jvm/code_events.h"
#include "oracle/jvm/codelets.h"
#include "oracle/jvm/listings.h"
#include "oracle/jvm/loader_lock.h"
#include "oracle/jvm/machine.h"
#include "oracle/jvm/methods.h"
#include "oracle/jvm/own_jvm.h"
#include "oracle/jvm/suspension.h"
#include "oracle/jvm/threads.h"
#include "oracle/link/recorder_link.h"
#include "oracle/sample/sampling.h"
#include "oracle/sample/suspended_threads.h"
#include "oracle/step/controller.h"
#include "walker/api/base.h"
#include "walker/api/live.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void describe_vm(struct sf_vm_facts *vm)
{
    vm->pid = getpid();
    vm->arch = sf_machine.arch;
    sf_own_jvm_property("java.vm.name", vm->name, sizeof vm->name);
    sf_own_jvm_property("java.vm.version", vm->version, sizeof vm->version);
    sf_own_jvm_property("java.home", vm->home, sizeof vm->home);
}

static void add_loaded_classes(jvmtiEnv *jvmti)
{
    jint count = 0;
    jclass *classes = NULL;
    (*jvmti)->GetLoadedClasses(jvmti, &count, &classes);
    for (jint i = 0; i < count; i++)
        sf_methods_add_class(jvmti, classes[i]);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)classes);
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *env, jthread thread)
{
    struct sf_error *error = &sf_link_shared()->failure;
    add_loaded_classes(jvmti);
    sf_codelets_init();
    if (sf_threads_init(env, thread, error) && sf_link_request(SF_REQUEST_STARTED) &&
        !sf_link_options()->step && sf_sampling_start(error))
        sf_suspended_sampling_start(env, error);
}

static void JNICALL on_vm_death(jvmtiEnv *jvmti, JNIEnv *env)
{
    (void)jvmti;
    (void)env;
    sf_suspended_sampling_end();
    sf_sampler_stop();
    sf_link_shared()->vm_ended = true;
}

static void JNICALL on_thread_start(jvmtiEnv *jvmti, JNIEnv *env, jthread thread)
{
    (void)jvmti;
    sf_threads_on_start(env, thread);
    sf_sampler_add_this_thread();
}

static void JNICALL on_thread_end(jvmtiEnv *jvmti, JNIEnv *env, jthread thread)
{
    (void)jvmti;
    (void)env;
    (void)thread;
    sf_threads_on_end();
}

/* AGCT answers only while this event is on. */
static void JNICALL on_class_load(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, jclass type)
{
    (void)jvmti;
    (void)env;
    (void)type;
    sf_threads_note_root(thread);
}

static void JNICALL on_class_prepare(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, jclass type)
{
    (void)env;
    (void)thread;
    sf_methods_add_class(jvmti, type);
}

/* None of these capabilities changes the code that the JVM generates. */
static bool subscribe(JavaVM *vm, struct sf_error *error)
{
    static const jvmtiEvent events[] = {JVMTI_EVENT_VM_INIT,      JVMTI_EVENT_VM_DEATH,
                                        JVMTI_EVENT_THREAD_START, JVMTI_EVENT_THREAD_END,
                                        JVMTI_EVENT_CLASS_LOAD,   JVMTI_EVENT_CLASS_PREPARE};
    jvmtiCapabilities capabilities = {.can_get_bytecodes = 1,
                                      .can_get_line_numbers = 1,
                                      .can_get_source_file_name = 1,
                                      .can_get_constant_pool = 1};
    jvmtiEventCallbacks callbacks = {.VMInit = on_vm_init,
                                     .VMDeath = on_vm_death,
                                     .ThreadStart = on_thread_start,
                                     .ThreadEnd = on_thread_end,
                                     .ClassLoad = on_class_load,
                                     .ClassPrepare = on_class_prepare};
    if (!sf_own_jvm_init(vm))
        return sf_fail(error, "this JVM has no JVMTI");
    jvmtiEnv *jvmti = sf_own_jvm()->jvmti;
    jvmtiError result = (*jvmti)->AddCapabilities(jvmti, &capabilities);
    if (!result)
        result = (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    for (size_t i = 0; !result && i < SF_COUNT_OF(events); i++)
        result = (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, events[i], NULL);
    return !result || sf_fail(error, "JVMTI refuses the probe, with error %d", (int)result);
}

static bool start_stepping(struct sf_error *error)
{
    return sf_own_jvm()->is_zero ? sf_fail(error, "Zero generates no code to step")
                                 : sf_step_start(error);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
    (void)reserved;
    if (!options || !sf_link_open(options)) {
        fputs("surefoot: the probe works only under `surefoot record` or `verify`\n", stderr);
        return JNI_ERR;
    }
    struct sf_shared *shared = sf_link_shared();
    struct sf_error *error = &shared->failure;
    if (!subscribe(vm, error))
        return JNI_ERR;
    sf_loader_lock_init();
    describe_vm(&shared->vm);
    sf_methods_init();
    bool started = sf_agct_init(shared, error) && sf_code_events_start(vm, error) &&
                   sf_listings_start(vm, error) &&
                   (sf_link_options()->step ? start_stepping(error)
                                            : sf_suspension_init(sf_own_jvm()->jvmti, error));
    return started ? JNI_OK : JNI_ERR;
}

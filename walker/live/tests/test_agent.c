#include "walker/live/tests/test_agent.h"

#include "walker/core/base/array.h"
#include "walker/live/agent/capstone_hooks.h"
#include "walker/live/collections.h"
#include "walker/live/lasting_memory.h"
#include "walker/live/own_memory.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static SF_HANDLER_LOCAL JNIEnv *this_env;
static uint64_t env_offset;
static struct sf_process *process;
static struct sf_walk_memory memory;

_Atomic unsigned test_failures;

void test_expect(bool condition, const char *text, int line)
{
    if (!condition) {
        printf("line %d: expected %s\n", line, text);
        test_failures++;
    }
}

JNIEnv *test_env(void)
{
    return this_env;
}

struct sf_walker *test_walker_create(struct sf_error *error)
{
    sf_capstone_hooks_install();
    process = sf_process_open(getpid(), error);
    if (!process)
        return NULL;
    struct sf_target target = *sf_process_target(process);
    target.memory = sf_walk_memory_view(&memory);
    struct sf_walker *walker = sf_walker_create(&target, error);
    if (!walker)
        return NULL;
    env_offset =
        (uint64_t)this_env - sf_find_java_thread(walker, (uint64_t)__builtin_frame_address(0));
    sf_lasting_add_code_cache(sf_walker_vm(walker));
    test_forget_memory();
    return walker;
}

bool test_knows_code(const void *address)
{
    const struct sf_module *module =
        sf_module_at(sf_process_target(process)->modules, (uintptr_t)address);
    return module && sf_module_is_loaded(module, &sf_own_memory);
}

bool test_refresh_libraries(struct sf_error *error)
{
    return sf_process_refresh(process, error);
}

void test_walk_java(struct sf_walker *walker, const struct sf_thread *thread,
                    struct sf_trace *trace)
{
    unsigned repeats = 0;
    do
        sf_walk_java(walker, thread, trace);
    while (sf_must_repeat_walk(sf_walker_vm(walker), &memory, trace, &repeats));
}

void test_forget_memory(void)
{
    sf_walk_memory_end(&memory);
}

struct sf_thread test_thread(const ucontext_t *context)
{
    struct sf_thread thread = {.java_thread = this_env ? (uint64_t)this_env - env_offset : 0};
    sf_registers_from_context(context, &thread.registers);
    return thread;
}

static void require(bool succeeded, const struct sf_error *error)
{
    if (!succeeded) {
        fprintf(stderr, "%s\n", error->message);
        _exit(EXIT_FAILURE);
    }
}

static void JNICALL on_thread_start(jvmtiEnv *jvmti, JNIEnv *env, jthread thread)
{
    (void)jvmti;
    (void)thread;
    this_env = env;
}

static void JNICALL on_thread_end(jvmtiEnv *jvmti, JNIEnv *env, jthread thread)
{
    (void)env;
    on_thread_start(jvmti, NULL, thread);
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *env, jthread thread)
{
    struct sf_error error;
    on_thread_start(jvmti, env, thread);
    require(test_begin(jvmti, &error), &error);
}

static void JNICALL on_vm_death(jvmtiEnv *jvmti, JNIEnv *env)
{
    (void)jvmti;
    (void)env;
    bool passed = test_end();
    fflush(stdout);
    require(passed, &(struct sf_error){"FAILED"});
}

/* HotSpot's AsyncGetCallTrace answers only while this event is on. */
static void JNICALL on_class_load(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, jclass type)
{
    (void)jvmti;
    (void)env;
    (void)thread;
    (void)type;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
    static const jvmtiEvent events[] = {JVMTI_EVENT_VM_INIT, JVMTI_EVENT_VM_DEATH,
                                        JVMTI_EVENT_THREAD_START, JVMTI_EVENT_THREAD_END,
                                        JVMTI_EVENT_CLASS_LOAD};
    static char kept_options[4096];
    jvmtiEventCallbacks callbacks = {.VMInit = on_vm_init,
                                     .VMDeath = on_vm_death,
                                     .ThreadStart = on_thread_start,
                                     .ThreadEnd = on_thread_end,
                                     .ClassLoad = on_class_load};
    jvmtiEnv *jvmti;
    struct sf_error error;
    (void)reserved;
    snprintf(kept_options, sizeof kept_options, "%s", options ? options : "");
    require(test_load(vm, kept_options, &error), &error);
    (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_1);
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    for (size_t i = 0; i < SF_COUNT_OF(events); i++)
        (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, events[i], NULL);
    return JNI_OK;
}

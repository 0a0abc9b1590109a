#include "walker/live/agent/java_threads.h"

#include "surefoot_agent.h"
#include "walker/core/base/error.h"
#include "walker/core/fast/hints.h"
#include "walker/core/hotspot/threads.h"
#include "walker/live/os.h"

static jfieldID java_thread_field;
static _Atomic(jclass) thread_class; /* set last */
static uint64_t env_offset;          /* in a JavaThread */
static uint64_t jni_functions;
static pthread_key_t thread_key;

/* GetEnv would do, but it may allocate libjvm's thread-local storage on a thread that has none. */
static bool learn_from(JNIEnv *env, uint64_t current)
{
    if (!current || !sf_os_find_thread_key(current, &thread_key))
        return false;
    env_offset = (uint64_t)env - current;
    jni_functions = (uint64_t)*env;
    return true;
}

bool sf_java_threads_init_early(JNIEnv *env, const struct sf_vm *vm)
{
    struct sf_java_thread only;
    return sf_java_thread_next(vm, &(struct sf_thread_cursor){0}, &only) &&
           learn_from(env, only.address);
}

bool sf_java_threads_init(JNIEnv *env, jthread current, struct sf_error *error)
{
    jclass type = (*env)->FindClass(env, "java/lang/Thread");
    java_thread_field = type ? (*env)->GetFieldID(env, type, "eetop", "J") : NULL;
    (*env)->ExceptionClear(env);
    uint64_t thread = java_thread_field ? sf_java_thread_of_object(env, current) : 0;
    if (!thread || (!env_offset && !learn_from(env, thread)))
        return sf_fail(error, "this JVM does not keep its threads as HotSpot does");
    thread_class = (*env)->NewGlobalRef(env, type);
    return true;
}

uint64_t sf_java_thread_of_object(JNIEnv *env, jthread thread)
{
    return (uint64_t)(*env)->GetLongField(env, thread, java_thread_field);
}

JNIEnv *surefoot_env_of(JNIEnv *env, jobject thread)
{
    bool is_thread = thread_class && thread && (*env)->IsInstanceOf(env, thread, thread_class);
    uint64_t address = is_thread ? sf_java_thread_of_object(env, thread) : 0;
    return address ? (JNIEnv *)(uintptr_t)(address + env_offset) : NULL;
}

void sf_expect_local_references(JNIEnv *env, jint count)
{
    (void)(*env)->EnsureLocalCapacity(env, count);
}

SF_USUAL uint64_t sf_java_thread_of_env(const JNIEnv *env)
{
    return (uint64_t)env - env_offset;
}

/* The key holds every kind of HotSpot thread, and only a JavaThread has a JNIEnv. */
SF_RARE static struct sf_current_thread read_thread(const struct sf_vm *vm, uint64_t thread)
{
    struct sf_current_thread found = {0};
    uint64_t functions, base, size;
    if (thread && sf_read_word(&vm->memory, thread + env_offset, &functions) &&
        functions == jni_functions)
        found.java_thread = (struct sf_range){thread, thread + sf_vm_offset(vm, SF_THREAD_SIZE)};
    if (thread && sf_vm_read(vm, SF_THREAD_STACK_BASE, thread, &base) &&
        sf_vm_read(vm, SF_THREAD_STACK_SIZE, thread, &size) && size > 0 && size < base)
        found.stack = (struct sf_range){base - size, base};
    return found;
}

/* A thread clears the key before it frees what that holds. One that is starting has no stack yet.
 */
SF_USUAL const struct sf_current_thread *sf_current_thread(const struct sf_vm *vm)
{
    static SF_HANDLER_LOCAL struct sf_current_thread current;
    static SF_HANDLER_LOCAL uint64_t known;
    uint64_t thread = (uint64_t)pthread_getspecific(thread_key);
    if (thread != known || (thread && !current.stack.end)) {
        current = read_thread(vm, thread);
        known = thread;
    }
    return &current;
}

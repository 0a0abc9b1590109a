#include "oracle/jvm/threads.h"

#include "oracle/jvm/methods.h"
#include "oracle/jvm/own_jvm.h"
#include "oracle/jvm/vmstructs.h"
#include "walker/api/base.h"
#include "walker/live/os.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

struct probe_thread_record {
    struct sf_probe_thread public;
    bool has_ended;
    jmethodID run;  /* of its java.lang.Thread */
    jmethodID root; /* its oldest Java frame at the last ClassLoad event */
};

/* Other kinds of thread-local storage are allocated at first use, which a signal handler cannot. */
static _Thread_local struct probe_thread_record this_thread
    __attribute__((tls_model("initial-exec")));

static struct {
    jfieldID java_thread; /* java.lang.Thread.eetop */
    _Atomic uint64_t env; /* JNIEnv in JavaThread; 0 before VMInit */
    int64_t wrapper_anchor;
    int64_t anchor, last_sp, last_pc, last_fp;
} offsets;

static pthread_key_t thread_key; /* under which HotSpot keeps the calling thread's Thread */

bool sf_threads_init(JNIEnv *env, jthread current, struct sf_error *error)
{
    jclass type = (*env)->FindClass(env, "java/lang/Thread");
    offsets.java_thread = type ? (*env)->GetFieldID(env, type, "eetop", "J") : NULL;
    offsets.anchor = sf_jvm_offset("JavaThread", "_anchor");
    offsets.wrapper_anchor = sf_jvm_offset("JavaCallWrapper", "_anchor");
    offsets.last_fp = sf_jvm_offset("JavaFrameAnchor", "_last_Java_fp"); /* Zero has none */
    offsets.last_sp = sf_jvm_offset("JavaFrameAnchor", "_last_Java_sp");
    offsets.last_pc = sf_jvm_offset("JavaFrameAnchor", "_last_Java_pc");
    bool has_anchor = offsets.anchor >= 0 && offsets.last_sp >= 0 && offsets.last_pc >= 0;
    uint64_t thread =
        offsets.java_thread ? (uint64_t)(*env)->GetLongField(env, current, offsets.java_thread) : 0;
    if (!thread || !sf_os_find_thread_key(thread, &thread_key) ||
        !(has_anchor || sf_own_jvm()->is_zero)) {
        (*env)->ExceptionClear(env);
        return sf_fail(error, "this JVM does not describe its threads as HotSpot does");
    }
    offsets.env = (uint64_t)env - thread;
    sf_threads_on_start(env, current);
    return true;
}

void sf_threads_on_start(JNIEnv *env, jthread current)
{
    jvmtiEnv *jvmti = sf_own_jvm()->jvmti;
    jvmtiThreadInfo info;
    this_thread = (struct probe_thread_record){0};
    if (!offsets.env || (*jvmti)->GetThreadInfo(jvmti, current, &info) != JVMTI_ERROR_NONE)
        return;
    snprintf(this_thread.public.name, sizeof this_thread.public.name, "%s", info.name);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)info.name);
    (*jvmti)->SetThreadLocalStorage(jvmti, current, (void *)(intptr_t)gettid());
    this_thread.run = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, current), "run", "()V");
}

void sf_threads_on_end(void)
{
    this_thread.has_ended = true;
}

void sf_threads_mark_probe_thread(void)
{
    this_thread.public.is_probe_thread = true;
}

void sf_threads_note_root(jthread current)
{
    jvmtiEnv *jvmti = sf_own_jvm()->jvmti;
    jvmtiFrameInfo oldest;
    jint count = 0;
    /* A virtual thread has no id. Asking for its oldest frame crashes JDK 21 and 25. */
    if (sf_thread_id_of(current) &&
        (*jvmti)->GetStackTrace(jvmti, NULL, -1, 1, &oldest, &count) == JVMTI_ERROR_NONE && count)
        this_thread.root = oldest.method;
}

bool sf_thread_may_start_in(jmethodID method)
{
    const struct sf_probe_method *known = sf_methods_find(method);
    return known && (method == this_thread.run || method == this_thread.root ||
                     strstr(known->name, ".main([Ljava/lang/String;)V") ||
                     strstr(known->name, "/Continuation.enterSpecial("));
}

/* The JVM is asked each time: threads attach and detach, and JVMTI misses the earliest ones.
 * GetEnv uses libjvm's thread-local storage, which a thread's first use allocates: that deadlocks
 * if the signal came in malloc. HotSpot has used it by the time that it sets the key. */
const struct sf_probe_thread *sf_probe_thread(void)
{
    struct sf_probe_thread *thread = &this_thread.public;
    JavaVM *vm = sf_own_jvm()->vm;
    void *env = NULL;
    if (!offsets.env || !pthread_getspecific(thread_key) ||
        (*vm)->GetEnv(vm, &env, JNI_VERSION_1_6) != JNI_OK)
        env = NULL;
    thread->env = this_thread.has_ended ? NULL : env;
    thread->java_thread = env ? (uint64_t)env - offsets.env : 0;
    if (!this_thread.run)
        prctl(PR_GET_NAME, thread->name);
    return thread;
}

void sf_probe_thread_state(const ucontext_t *context, struct sf_thread *thread)
{
    sf_registers_from_context(context, &thread->registers);
    thread->java_thread = sf_probe_thread()->java_thread;
}

struct sf_thread_anchor sf_thread_anchor(void)
{
    uint64_t thread = sf_probe_thread()->java_thread;
    if (!thread || sf_own_jvm()->is_zero)
        return (struct sf_thread_anchor){0};
    return (struct sf_thread_anchor){
        sf_own_word(thread, offsets.anchor + offsets.last_sp),
        sf_own_word(thread, offsets.anchor + offsets.last_pc),
        offsets.last_fp < 0 ? 0 : sf_own_word(thread, offsets.anchor + offsets.last_fp)};
}

struct sf_thread_anchor sf_call_wrapper_anchor(const struct sf_memory *memory, uint64_t wrapper)
{
    struct sf_thread_anchor anchor;
    uint64_t address = sf_offset(wrapper, offsets.wrapper_anchor);
    bool is_read = offsets.wrapper_anchor >= 0 &&
                   sf_read_word(memory, sf_offset(address, offsets.last_sp), &anchor.sp) &&
                   sf_read_word(memory, sf_offset(address, offsets.last_pc), &anchor.pc) &&
                   sf_read_word(memory, sf_offset(address, offsets.last_fp), &anchor.fp);
    return is_read ? anchor : (struct sf_thread_anchor){0};
}

pid_t sf_thread_id_of(jthread thread)
{
    jvmtiEnv *jvmti = sf_own_jvm()->jvmti;
    void *tid = NULL;
    (*jvmti)->GetThreadLocalStorage(jvmti, thread, &tid);
    return (pid_t)(intptr_t)tid;
}

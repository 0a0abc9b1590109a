#include "probe/threads.h"

#include "core/support/error.h"
#include "core/walk/arch.h"
#include "probe/methods.h"
#include "step/own_jvm.h"

#include <stdio.h>
#include <sys/prctl.h>

struct thread {
    struct sf_probe_thread public;
    bool has_ended;
    jmethodID run;  /* of its java.lang.Thread */
    jmethodID root; /* when JVMTI last looked */
};

/* Other kinds of thread-local storage are allocated at first use, which a signal handler cannot. */
static _Thread_local struct thread this_thread __attribute__((tls_model("initial-exec")));

static struct {
    jfieldID java_thread; /* java.lang.Thread.eetop */
    _Atomic uint64_t env; /* JNIEnv in JavaThread; 0 before VMInit */
    int64_t anchor, last_sp, last_pc, last_fp, os_thread, thread_id;
} offsets;

bool sf_threads_init(JNIEnv *env, jthread current, struct sf_error *error)
{
    jclass type = (*env)->FindClass(env, "java/lang/Thread");
    offsets.java_thread = type ? (*env)->GetFieldID(env, type, "eetop", "J") : NULL;
    offsets.anchor = sf_jvm_offset("JavaThread", "_anchor");
    offsets.last_fp = sf_jvm_offset("JavaFrameAnchor", "_last_Java_fp"); /* Zero has none */
    offsets.last_sp = sf_jvm_offset("JavaFrameAnchor", "_last_Java_sp");
    offsets.last_pc = sf_jvm_offset("JavaFrameAnchor", "_last_Java_pc");
    offsets.os_thread = sf_jvm_offset("JavaThread", "_osthread");
    if (offsets.os_thread < 0)
        offsets.os_thread = sf_jvm_offset("Thread", "_osthread");
    offsets.thread_id = sf_jvm_offset("OSThread", "_thread_id");
    if (!offsets.java_thread || offsets.anchor < 0 || offsets.last_sp < 0 || offsets.last_pc < 0 ||
        offsets.os_thread < 0 || offsets.thread_id < 0) {
        (*env)->ExceptionClear(env);
        return sf_fail(error, "this JVM does not describe its threads as HotSpot does");
    }
    offsets.env = (uint64_t)env - (uint64_t)(*env)->GetLongField(env, current, offsets.java_thread);
    sf_threads_on_start(env, current);
    return true;
}

void sf_threads_on_start(JNIEnv *env, jthread current)
{
    jvmtiEnv *jvmti = sf_probe()->jvmti;
    jvmtiThreadInfo info;
    this_thread = (struct thread){0};
    if (!offsets.env || (*jvmti)->GetThreadInfo(jvmti, current, &info) != JVMTI_ERROR_NONE)
        return;
    snprintf(this_thread.public.name, sizeof this_thread.public.name, "%s", info.name);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)info.name);
    this_thread.run = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, current), "run", "()V");
}

void sf_threads_on_end(void)
{
    this_thread.has_ended = true;
}

void sf_threads_mark_own(void)
{
    this_thread.public.is_probes_own = true;
}

void sf_threads_note_root(void)
{
    jvmtiEnv *jvmti = sf_probe()->jvmti;
    jvmtiFrameInfo oldest;
    jint count = 0;
    if ((*jvmti)->GetStackTrace(jvmti, NULL, -1, 1, &oldest, &count) == JVMTI_ERROR_NONE && count)
        this_thread.root = oldest.method;
}

bool sf_thread_may_start_in(jmethodID method)
{
    const struct sf_probe_method *known = sf_methods_find(method);
    return known && (method == this_thread.run || method == this_thread.root ||
                     strstr(known->name, ".main([Ljava/lang/String;)V") ||
                     strstr(known->name, "/Continuation.enterSpecial("));
}

/* The JVM is asked each time: threads attach and detach, and JVMTI misses the earliest ones. */
const struct sf_probe_thread *sf_probe_thread(void)
{
    struct sf_probe_thread *thread = &this_thread.public;
    JavaVM *vm = sf_probe()->vm;
    void *env = NULL;
    if (!offsets.env || (*vm)->GetEnv(vm, &env, JNI_VERSION_1_6) != JNI_OK)
        env = NULL;
    thread->env = this_thread.has_ended ? NULL : env;
    thread->java_thread = env ? (uint64_t)env - offsets.env : 0;
    if (!this_thread.run)
        prctl(PR_GET_NAME, thread->name);
    return thread;
}

void sf_probe_thread_state(const ucontext_t *context, struct sf_thread *thread)
{
    static const int by_dwarf_number[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                          REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                          REG_R12, REG_R13, REG_R14, REG_R15};
    const greg_t *registers = context->uc_mcontext.gregs;
    *thread = (struct sf_thread){.registers.pc = (uint64_t)registers[REG_RIP],
                                 .java_thread = sf_probe_thread()->java_thread};
    for (unsigned number = SF_RAX; number <= SF_R15; number++)
        sf_register_set(&thread->registers, number, (uint64_t)registers[by_dwarf_number[number]]);
}

struct sf_thread_anchor sf_thread_anchor(void)
{
    uint64_t thread = sf_probe_thread()->java_thread;
    if (!thread)
        return (struct sf_thread_anchor){0};
    return (struct sf_thread_anchor){
        sf_own_word(thread, offsets.anchor + offsets.last_sp),
        sf_own_word(thread, offsets.anchor + offsets.last_pc),
        offsets.last_fp < 0 ? 0 : sf_own_word(thread, offsets.anchor + offsets.last_fp)};
}

pid_t sf_thread_id_of(JNIEnv *env, jthread thread)
{
    uint64_t java_thread = (uint64_t)(*env)->GetLongField(env, thread, offsets.java_thread);
    if (!java_thread)
        return 0;
    return sf_own_int(sf_own_word(java_thread, offsets.os_thread), offsets.thread_id);
}

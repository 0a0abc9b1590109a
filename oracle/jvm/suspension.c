#include "oracle/jvm/suspension.h"

#include "oracle/jvm/method_ids.h"
#include "oracle/jvm/methods.h"
#include "walker/api/base.h"

#include <classfile_constants.h>
#include <string.h>

/* can_support_virtual_threads, which the headers of JDKs before 21 leave unnamed. */
#define VIRTUAL_THREADS_CAPABILITY 44

static jvmtiEnv *jvmti;
static jvmtiExtensionFunction get_virtual_thread;

/* The few kilobytes that describe the extensions are never deallocated. */
static void find_get_virtual_thread(void)
{
    jint count = 0;
    jvmtiExtensionFunctionInfo *extensions = NULL;
    (*jvmti)->GetExtensionFunctions(jvmti, &count, &extensions);
    for (jint i = 0; i < count; i++) {
        if (strcmp(extensions[i].id, "com.sun.hotspot.functions.GetVirtualThread") == 0)
            get_virtual_thread = extensions[i].func;
    }
}

bool sf_suspension_init(jvmtiEnv *environment, struct sf_error *error)
{
    jvmti = environment;
    find_get_virtual_thread();
    jvmtiCapabilities capabilities = {.can_suspend = 1};
    if (get_virtual_thread)
        ((uint8_t *)&capabilities)[VIRTUAL_THREADS_CAPABILITY / 8] |=
            1U << VIRTUAL_THREADS_CAPABILITY % 8;
    if ((*jvmti)->AddCapabilities(jvmti, &capabilities) != JVMTI_ERROR_NONE)
        return sf_fail(
            error,
            "the probe cannot run beside another agent that suspends threads, such as a debugger");
    return true;
}

static jthread mounted_on(jthread carrier)
{
    jthread mounted = NULL;
    if (get_virtual_thread && get_virtual_thread(jvmti, carrier, &mounted) != JVMTI_ERROR_NONE)
        return NULL;
    return mounted;
}

static bool append(struct sf_scopes *trace, jmethodID id, jlocation location)
{
    const struct sf_probe_method *method = sf_methods_find(id);
    bool is_native = method ? method->modifiers & JVM_ACC_NATIVE : location < 0;
    if (trace->count == SF_MAX_SCOPES)
        return false;
    trace->items[trace->count++] =
        (struct sf_code_scope){id, is_native ? SF_NO_BCI : (int32_t)location};
    return true;
}

static bool append_frames_of(struct sf_scopes *trace, jthread thread)
{
    static jvmtiFrameInfo frames[SF_MAX_SCOPES];
    jint count = 0;
    if ((*jvmti)->GetStackTrace(jvmti, thread, 0, SF_MAX_SCOPES, frames, &count) !=
            JVMTI_ERROR_NONE ||
        count == SF_MAX_SCOPES)
        return false;
    bool fits = true;
    for (jint i = 0; i < count; i++)
        fits &= append(trace, sf_canonical_id(jvmti, frames[i].method), frames[i].location);
    return fits;
}

/* JVMTI leaves Continuation.enterSpecial out of both the virtual thread's frames and the carrier's.
 */
static bool append_continuation_entry(struct sf_scopes *trace, JNIEnv *env)
{
    static jmethodID entry;
    if (!entry) {
        jclass type = (*env)->FindClass(env, "jdk/internal/vm/Continuation");
        if (type)
            entry = (*env)->GetStaticMethodID(env, type, "enterSpecial",
                                              "(Ljdk/internal/vm/Continuation;ZZ)V");
        (*env)->ExceptionClear(env);
    }
    return entry && append(trace, entry, -1);
}

jthread sf_suspend_and_trace(JNIEnv *env, jthread thread, struct sf_scopes *trace)
{
    jthread mounted = mounted_on(thread);
    jthread suspended = mounted ? mounted : thread;
    if ((*jvmti)->SuspendThread(jvmti, suspended) != JVMTI_ERROR_NONE)
        return NULL;
    trace->count = 0;
    bool listed = (*env)->IsSameObject(env, mounted, mounted_on(thread));
    if (listed && mounted)
        listed = append_frames_of(trace, mounted) && append_continuation_entry(trace, env);
    if (listed && append_frames_of(trace, thread))
        return suspended;
    (*jvmti)->ResumeThread(jvmti, suspended);
    return NULL;
}

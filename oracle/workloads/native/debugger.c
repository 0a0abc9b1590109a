/* The native half of surefoot.Debugger. A thread removes its own frames, in a Breakpoint event,
 * because only one agent may suspend threads, and that is the probe. */
#include <jvmti.h>
#include <stdbool.h>
#include <string.h>

#define FORCED 42

static jvmtiEnv *jvmti;
static bool pops_frames;

static jvmtiError force_return(jthread thread, jmethodID method)
{
    char *signature = NULL;
    jvmtiError error = (*jvmti)->GetMethodName(jvmti, method, NULL, &signature, NULL);
    if (error != JVMTI_ERROR_NONE)
        return error;
    char type = signature[strcspn(signature, ")") + 1];
    (*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
    switch (type) {
    case 'I':
        return (*jvmti)->ForceEarlyReturnInt(jvmti, thread, FORCED);
    case 'J':
        return (*jvmti)->ForceEarlyReturnLong(jvmti, thread, FORCED);
    case 'D':
        return (*jvmti)->ForceEarlyReturnDouble(jvmti, thread, FORCED);
    default:
        return (*jvmti)->ForceEarlyReturnObject(jvmti, thread, NULL);
    }
}

static void JNICALL on_breakpoint(jvmtiEnv *environment, JNIEnv *env, jthread thread,
                                  jmethodID method, jlocation location)
{
    static unsigned hits;
    if (pops_frames && hits++ % 2)
        return;
    if (pops_frames ? (*jvmti)->PopFrame(jvmti, thread) : force_return(thread, method))
        (*env)->FatalError(env, "JVMTI refuses to remove the frame");
}

/* The interpreter is generated with these abilities only if an agent has asked for them by then. */
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
    const jvmtiCapabilities capabilities = {
        .can_pop_frame = 1, .can_force_early_return = 1, .can_generate_breakpoint_events = 1};
    const jvmtiEventCallbacks callbacks = {.Breakpoint = on_breakpoint};
    return (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK ||
           (*jvmti)->AddCapabilities(jvmti, &capabilities) ||
           (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
}

JNIEXPORT jint JNICALL Java_surefoot_Debugger_setBreakpoint(JNIEnv *env, jclass holder,
                                                            jobject reflected, jboolean pops)
{
    if (!jvmti)
        return JVMTI_ERROR_MUST_POSSESS_CAPABILITY;
    pops_frames = pops;
    jmethodID method = (*env)->FromReflectedMethod(env, reflected);
    jlocation first = 0, last = 0;
    jvmtiError error = (*jvmti)->GetMethodLocation(jvmti, method, &first, &last);
    if (!error)
        error = (*jvmti)->SetBreakpoint(jvmti, method, last);
    if (!error)
        error =
            (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_BREAKPOINT, NULL);
    return (jint)error;
}

/* A walker for `surefoot verify --walker ./liblive_walker.so:retrying_call_trace -- java ...`.
 *
 * It has AsyncGetCallTrace's signature, and is called in a signal handler on the thread to walk.
 * This one plays a trick that many profilers play on x86-64: when AsyncGetCallTrace has no answer,
 * it pops a word and asks again. That loses the top frame, and the grade shows how often. */
#include <dlfcn.h>
#include <jni.h>
#include <string.h>
#include <ucontext.h>

#define UNKNOWN_FRAME_IN_JAVA (-5)

struct call_trace {
    JNIEnv *env;
    jint frame_count; /* negative for an error */
    struct {
        jint bci; /* -3 for a native method */
        jmethodID method;
    } * frames;
};

JNIEXPORT void retrying_call_trace(struct call_trace *trace, jint depth, void *context);

static void (*async_get_call_trace)(struct call_trace *trace, jint depth, void *context);

/* The library is loaded while the JVM starts, before any call. */
__attribute__((constructor)) static void find_async_get_call_trace(void)
{
    void *symbol = dlsym(RTLD_DEFAULT, "AsyncGetCallTrace");
    memcpy(&async_get_call_trace, &symbol, sizeof symbol);
}

void retrying_call_trace(struct call_trace *trace, jint depth, void *context)
{
    async_get_call_trace(trace, depth, context);
#ifdef __x86_64__
    if (trace->frame_count != UNKNOWN_FRAME_IN_JAVA)
        return;
    ucontext_t caller = *(const ucontext_t *)context;
    greg_t *registers = caller.uc_mcontext.gregs;
    registers[REG_RIP] = *(const greg_t *)registers[REG_RSP] - 1;
    registers[REG_RSP] += (greg_t)sizeof(greg_t);
    async_get_call_trace(trace, depth, &caller);
#endif
}

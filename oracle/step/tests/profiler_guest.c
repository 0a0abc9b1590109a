/* A guest with a profiler's habits. It takes the stack's bounds from a local variable, needs a good
 * deal of stack, and marks its frames as async-profiler does. Its Java frames are AGCT's. */
#include "oracle/jvm/agct.h"

#include <dlfcn.h>
#include <string.h>

#define RED_ZONE 128
#define LARGEST_SIGNAL_FRAME 65536
#define NATIVE_FRAME_BCI (-10)
#define ERROR_BCI (-18)

typedef void call_trace_fn(struct sf_agct_trace *trace, jint depth, void *context);
JNIEXPORT call_trace_fn walk_own_stack;

static call_trace_fn *async_get_call_trace;

__attribute__((constructor)) static void find_async_get_call_trace(void)
{
    void *symbol = dlsym(RTLD_DEFAULT, "AsyncGetCallTrace");
    memcpy(&async_get_call_trace, &symbol, sizeof symbol);
}

static uint64_t sp_of(const ucontext_t *context)
{
#ifdef __x86_64__
    return (uint64_t)context->uc_mcontext.gregs[REG_RSP];
#else
    return context->uc_mcontext.sp;
#endif
}

void walk_own_stack(struct sf_agct_trace *trace, jint depth, void *context)
{
    volatile char scratch[32 * 1024];
    scratch[0] = 0;
    uint64_t distance = sp_of(context) - (uintptr_t)&scratch[sizeof scratch];
    struct sf_agct_trace java = {trace->env, -1, trace->frames + 1};
    if (distance >= RED_ZONE && distance <= LARGEST_SIGNAL_FRAME)
        async_get_call_trace(&java, depth - 1, context);

    trace->frames[0] = (struct sf_agct_frame){java.frame_count < 0 ? ERROR_BCI : NATIVE_FRAME_BCI,
                                              (jmethodID) "a name"};
    trace->frame_count = 1;
    for (jint i = 0; i < java.frame_count; i++, trace->frame_count++)
        java.frames[i].bci = 3 << 24 | (java.frames[i].bci & 0xffffff);
}

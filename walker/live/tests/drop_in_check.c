#include "walker/live/tests/drop_in_check.h"

#include "walker/core/base/array.h"
#include "walker/core/base/error.h"
#include "walker/core/hotspot/threads.h"
#include "walker/core/walk/java_frames.h"
#include "walker/core/walk/reference.h"
#include "walker/live/stack_switch.h"
#include "walker/live/tests/test_agent.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

#define KEPT_FAILURES 4
#define SHOWN_FRAMES 48
/* Stubs and native frames take room too. */
#define FRESH_DEPTH (4 * (size_t)CHECKED_DEPTH)
#define STACK_SIZE (256U << 10)

struct java_stack {
    jint count; /* negative if the stack is not whole */
    struct surefoot_call_frame frames[CHECKED_DEPTH];
};

struct fresh_walk {
    const ucontext_t *context; /* NULL if the walk was not taken */
    uint64_t pc;
    struct sf_java_thread thread;
    struct sf_trace trace;
    struct sf_frame frames[FRESH_DEPTH];
    struct java_stack java;
};

struct evidence {
    struct java_stack answer;
    struct fresh_walk before, after;
};

static struct sf_walker *fresh_walker;
static void *stack_top;     /* the signal may have come on a stack with no room for a walk */
static atomic_flag is_busy; /* guards those, and the evidence */
/* A failure keeps its slot, and the last one serves all later checks. */
static struct evidence evidence[KEPT_FAILURES + 1];
static size_t kept;
static _Atomic uint64_t answers, errors, compared, mismatches;
static _Atomic jint last_error;

static void await_fresh_walker(void)
{
    while (atomic_flag_test_and_set(&is_busy))
        sf_os_sleep(SF_NS_PER_MS);
}

/* Around a call back into Java, only the library's own frames lead to the older Java frames. */
static void JNICALL on_native_method_bind(jvmtiEnv *jvmti, JNIEnv *env, jthread thread,
                                          jmethodID method, void *address, void **replacement)
{
    struct sf_error error;
    (void)jvmti;
    (void)env;
    (void)thread;
    (void)method;
    (void)replacement;
    await_fresh_walker();
    if (!test_knows_code(address) && !test_refresh_libraries(&error))
        printf("%s\n", error.message);
    atomic_flag_clear(&is_busy);
}

static bool follow_libraries(JavaVM *vm)
{
    const jvmtiCapabilities capabilities = {.can_generate_native_method_bind_events = 1};
    const jvmtiEventCallbacks callbacks = {.NativeMethodBind = on_native_method_bind};
    jvmtiEnv *jvmti;
    return (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_1) == JNI_OK &&
           !(*jvmti)->AddCapabilities(jvmti, &capabilities) &&
           !(*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks) &&
           !(*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_NATIVE_METHOD_BIND,
                                               NULL);
}

bool drop_in_check_init(JavaVM *vm, struct sf_error *error)
{
    fresh_walker = test_walker_create(error);
    stack_top = sf_os_map_stack(STACK_SIZE);
    return fresh_walker && (stack_top || sf_fail_no_memory(error)) &&
           (follow_libraries(vm) || sf_fail(error, "JVMTI does not report native methods"));
}

static jint ask(const ucontext_t *context, struct surefoot_call_frame *frames)
{
    struct surefoot_call_trace trace = {test_env(), 0, frames};
    memset(frames, 0, CHECKED_DEPTH * sizeof *frames);
    surefoot_AsyncGetCallTrace(&trace, CHECKED_DEPTH, (void *)context);
    answers++;
    if (trace.num_frames < 0) {
        errors++;
        last_error = trace.num_frames;
    }
    return trace.num_frames;
}

/* A gap among the native frames at the top hides no Java frame. Nor does an end among them, on a
 * thread that has none. */
static void take_java_frames(const struct sf_trace *trace, bool has_java_frames,
                             struct java_stack *java)
{
    bool is_past_native = false;
    java->count = 0;
    for (const struct sf_frame *at = trace->frames; at < trace->frames + trace->count; at++) {
        if (at->kind == SF_FRAME_GAP && is_past_native) {
            java->count = -1;
            return;
        }
        is_past_native |= at->kind != SF_FRAME_NATIVE && at->kind != SF_FRAME_GAP;
        if (!at->method)
            continue;
        jint bci = at->bci < 0 ? -1 : at->bci;
        java->frames[java->count++] = (struct surefoot_call_frame){
            at->kind == SF_FRAME_JNI ? SF_NATIVE_METHOD_BCI : bci, (jmethodID)at->method_id};
        if (java->count == CHECKED_DEPTH)
            return;
    }
    if (trace->end != SF_END_ROOT && (has_java_frames || java->count > 0))
        java->count = -1;
}

static void take_fresh_walk(void *argument)
{
    struct fresh_walk *walk = argument;
    const struct sf_vm *vm = sf_walker_vm(fresh_walker);
    struct sf_thread thread = test_thread(walk->context);
    struct sf_anchor anchor = {0};
    int saved_errno = errno;
    walk->trace = (struct sf_trace){.frames = walk->frames, .capacity = FRESH_DEPTH};
    walk->pc = thread.registers.pc;
    sf_walker_forget(fresh_walker);
    test_walk_java(fresh_walker, &thread, &walk->trace);
    (void)sf_java_thread_read(vm, thread.java_thread, &walk->thread);
    (void)sf_anchor_read(vm, thread.java_thread + sf_vm_offset(vm, SF_THREAD_ANCHOR), &anchor);
    test_forget_memory();
    take_java_frames(&walk->trace, anchor.sp || walk->thread.state == SF_THREAD_IN_JAVA,
                     &walk->java);
    errno = saved_errno;
}

static void walk_afresh(const ucontext_t *context, struct fresh_walk *walk)
{
    walk->context = context;
    if (context)
        sf_call_on_stack(walk, take_fresh_walk, stack_top);
}

static bool has_frame(const struct java_stack *stack, jint depth, struct surefoot_call_frame frame)
{
    return stack->frames[depth].method_id == frame.method_id &&
           stack->frames[depth].lineno == frame.lineno;
}

/* Another thread may make or move a jmethodID meanwhile, so either walk may vouch for a frame. */
static bool agrees(const struct evidence *found)
{
    const struct java_stack *answer = &found->answer;
    if (answer->count != found->before.java.count || answer->count != found->after.java.count)
        return false;
    for (jint i = 0; i < answer->count; i++)
        if (!has_frame(&found->before.java, i, answer->frames[i]) &&
            !has_frame(&found->after.java, i, answer->frames[i]))
            return false;
    return true;
}

void drop_in_check(const ucontext_t *context, struct surefoot_call_frame frames[CHECKED_DEPTH],
                   bool compares)
{
    compares = compares && context && !atomic_flag_test_and_set(&is_busy);
    if (compares)
        walk_afresh(context, &evidence[kept].before);
    jint count = ask(context, frames);
    if (!compares && (count >= 0 || atomic_flag_test_and_set(&is_busy)))
        return;

    struct evidence *found = &evidence[kept];
    found->answer.count = count;
    memcpy(found->answer.frames, frames, sizeof found->answer.frames);
    if (!compares)
        found->before.context = NULL;
    walk_afresh(context, &found->after);
    bool differs = compares && count >= 0 && !agrees(found);
    compared += compares;
    mismatches += differs;
    kept += (differs || count < 0) && kept < KEPT_FAILURES;
    atomic_flag_clear(&is_busy);
}

static void print_walk(const char *when, const struct fresh_walk *walk)
{
    const struct sf_trace *trace = &walk->trace;
    if (!walk->context)
        return;
    printf(" a fresh walk %s, from pc 0x%" PRIx64
           " in thread state %d: %d Java frames, %zu gaps, ends with %s at 0x%" PRIx64 "\n",
           when, walk->pc, walk->thread.state, walk->java.count, trace->gaps,
           sf_end_name(trace->end), trace->end_address);
    for (size_t i = 0; i < trace->count && i < SHOWN_FRAMES; i++) {
        const struct sf_frame *at = &trace->frames[i];
        struct sf_description names;
        sf_describe(fresh_walker, at, &names);
        printf("  %s%s %s %s, pc 0x%" PRIx64 ", id 0x%" PRIx64 ", bci %d\n",
               at->flags & SF_FRAME_FROZEN ? "frozen " : "", sf_frame_kind_name(at->kind),
               names.class_name, at->kind == SF_FRAME_GAP ? sf_end_name(at->cause) : names.name,
               at->pc, at->method_id, at->bci < 0 ? -1 : at->bci);
    }
}

/* After an error, the frames that the drop-in has written show how far it came. */
static void print_evidence(const struct evidence *found)
{
    const struct surefoot_call_frame *frames = found->answer.frames;
    printf("the drop-in gave %d%s:\n", found->answer.count,
           found->after.context ? "" : " for a null context");
    for (jint i = 0; i < SHOWN_FRAMES; i++)
        if (i < found->answer.count || frames[i].method_id)
            printf("  id %p, bci %d\n", (void *)frames[i].method_id, frames[i].lineno);
    print_walk("before", &found->before);
    print_walk("after", &found->after);
}

bool drop_in_check_report(void)
{
    await_fresh_walker();
    printf("%" PRIu64 " errors in %" PRIu64 " drop-in walks; %" PRIu64 " of %" PRIu64
           " differ from a fresh walk\n",
           errors, answers, mismatches, compared);
    if (errors > 0)
        printf("the last error was %d\n", last_error);
    for (size_t i = 0; i < kept; i++)
        print_evidence(&evidence[i]);
    atomic_flag_clear(&is_busy);
    return compared > 0 && errors == 0 && mismatches == 0;
}

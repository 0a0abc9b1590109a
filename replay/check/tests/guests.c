/* Walkers to be graded: faithful ones, and ones with a planted fault. */
#include "oracle/jvm/agct.h"
#include "surefoot_guest.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

sf_guest_walker faithful, drops_a_frame, adds_a_frame, shifts_a_bci, claims_a_false_root, crashes,
    shifts_the_top_bci, never_answers, changes;

void faithful(struct sf_guest_target *target, const struct sf_thread *thread,
              struct sf_trace *trace)
{
    static struct sf_target ours;
    struct sf_error error;
    if (!target->state) {
        ours = (struct sf_target){target->arch, target->memory, target->reserved};
        target->state = sf_walker_create(&ours, &error);
    }
    sf_walk(target->state, thread, trace);
}

/* Walks, and returns the frame to falsify: the oldest Java frame, for which every oracle with a
 * whole stack has a bci. */
static struct sf_frame *walk_to_victim(struct sf_guest_target *target,
                                       const struct sf_thread *thread, struct sf_trace *trace)
{
    faithful(target, thread, trace);
    for (size_t i = trace->count; i-- > 0;)
        if (trace->frames[i].kind == SF_FRAME_INTERPRETED ||
            trace->frames[i].kind == SF_FRAME_COMPILED)
            return &trace->frames[i];
    return NULL;
}

static size_t bytes_from(const struct sf_trace *trace, const struct sf_frame *frame)
{
    return (size_t)(trace->frames + trace->count - frame) * sizeof *frame;
}

void drops_a_frame(struct sf_guest_target *target, const struct sf_thread *thread,
                   struct sf_trace *trace)
{
    struct sf_frame *victim = walk_to_victim(target, thread, trace);
    if (victim) {
        memmove(victim, victim + 1, bytes_from(trace, victim + 1));
        trace->count--;
    }
}

void adds_a_frame(struct sf_guest_target *target, const struct sf_thread *thread,
                  struct sf_trace *trace)
{
    struct sf_frame *victim = walk_to_victim(target, thread, trace);
    if (victim && trace->count < trace->capacity) {
        memmove(victim + 1, victim, bytes_from(trace, victim));
        trace->count++;
    }
}

void shifts_a_bci(struct sf_guest_target *target, const struct sf_thread *thread,
                  struct sf_trace *trace)
{
    struct sf_frame *victim = walk_to_victim(target, thread, trace);
    if (victim)
        victim->bci += 2;
}

void claims_a_false_root(struct sf_guest_target *target, const struct sf_thread *thread,
                         struct sf_trace *trace)
{
    struct sf_frame *victim = walk_to_victim(target, thread, trace);
    if (victim)
        trace->count = (size_t)(victim - trace->frames);
}

void shifts_the_top_bci(struct sf_guest_target *target, const struct sf_thread *thread,
                        struct sf_trace *trace)
{
    faithful(target, thread, trace);
    size_t top = 0;
    while (top < trace->count && !trace->frames[top].method)
        top++;
    if (top < trace->count && trace->frames[top].bci != SF_NO_BCI)
        trace->frames[top].bci += 2;
}

void never_answers(struct sf_guest_target *target, const struct sf_thread *thread,
                   struct sf_trace *trace)
{
    (void)target, (void)thread;
    trace->end = SF_END_UNKNOWN_CODE;
}

/* One walker whose faults change over time: it is the one that GUEST names. */
void changes(struct sf_guest_target *target, const struct sf_thread *thread, struct sf_trace *trace)
{
    static const struct {
        const char *name;
        sf_guest_walker *walk;
    } versions[] = {
        {"position", shifts_the_top_bci}, {"missing", drops_a_frame}, {"false", adds_a_frame}};
    const char *name = getenv("GUEST");
    sf_guest_walker *walk = faithful;
    for (size_t i = 0; name && i < sizeof versions / sizeof *versions; i++)
        if (strcmp(name, versions[i].name) == 0)
            walk = versions[i].walk;
    walk(target, thread, trace);
    if (name && strcmp(name, "timid") == 0 && trace->count % 2)
        trace->end = SF_END_UNKNOWN_CODE;
}

void crashes(struct sf_guest_target *target, const struct sf_thread *thread, struct sf_trace *trace)
{
    static int calls;
    if (++calls > 10)
        raise(SIGKILL);
    faithful(target, thread, trace);
}

typedef void live_walker(struct sf_agct_trace *trace, jint depth, void *context);
live_walker live_faithful, live_drops_a_frame, live_crashes, live_never_answers;

static live_walker *async_get_call_trace;

__attribute__((constructor)) static void find_async_get_call_trace(void)
{
    void *symbol = dlsym(RTLD_DEFAULT, "AsyncGetCallTrace");
    memcpy(&async_get_call_trace, &symbol, sizeof symbol);
}

void live_faithful(struct sf_agct_trace *trace, jint depth, void *context)
{
    async_get_call_trace(trace, depth, context);
}

void live_drops_a_frame(struct sf_agct_trace *trace, jint depth, void *context)
{
    async_get_call_trace(trace, depth, context);
    trace->frame_count -= trace->frame_count > 0;
}

void live_never_answers(struct sf_agct_trace *trace, jint depth, void *context)
{
    (void)depth, (void)context;
    trace->frame_count = -5;
}

void live_crashes(struct sf_agct_trace *trace, jint depth, void *context)
{
    static int calls;
    trace->frames = ++calls > 50 ? NULL : trace->frames;
    async_get_call_trace(trace, depth, context);
}

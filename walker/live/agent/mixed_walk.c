#include "walker/live/agent/mixed_walk.h"

#include "walker/core/base/map.h"
#include "walker/core/fast/caches.h"
#include "walker/live/agent/libraries.h"
#include "walker/live/agent/other_thread.h"
#include "walker/live/agent/own_thread.h"
#include "walker/live/collections.h"

#include <string.h>

#define RECENT_FRAMES 64

/* Frames fill the front of the room, and their text follows. */
struct namer {
    struct sf_walker *walker;
    enum sf_detail detail;
    struct sf_text_buffer room;
    const struct surefoot_frame *recent[RECENT_FRAMES]; /* recursion is named once */
};

static bool is_same_place(const struct sf_frame *a, const struct sf_frame *b)
{
    return a->pc == b->pc && a->method == b->method && a->bci == b->bci && a->kind == b->kind &&
           a->flags == b->flags;
}

static bool name_frame(struct namer *namer, struct surefoot_frame *named)
{
    const struct sf_frame *frame = &named->frame;
    const struct surefoot_frame **recent =
        &namer->recent[sf_hash_word(frame->pc + frame->method) % RECENT_FRAMES];
    struct sf_description *names = &named->names;
    if (*recent && is_same_place(&(*recent)->frame, frame)) {
        *names = (*recent)->names;
        named->frame.method_id = (*recent)->frame.method_id;
        return true;
    }
    *recent = named;
    named->frame.method_id =
        frame->method ? sf_fast_method_id(sf_fast_of(namer->walker), frame->method) : 0;
    sf_fast_describe(namer->walker, frame, namer->detail, &namer->room, names);
    return !namer->room.is_full;
}

/* Returns the bytes used. If the text does not fit, `trace` gets fewer than `count` frames. */
static size_t name_frames(struct sf_walker_slot *slot, size_t count, enum sf_detail detail,
                          struct surefoot_trace *trace, size_t size)
{
    char *start = (char *)trace->frames;
    char *empty = (char *)(trace->frames + count);
    trace->count = 0;
    if (count == 0)
        return 0;
    *empty = '\0';
    struct namer namer = {slot->walker, detail, {empty + 1, start + size, empty, false}, {0}};
    for (; trace->count < count; trace->count++) {
        if (trace->count > 0 && trace->count % SF_NAMES_PER_PREFETCH == 0)
            sf_prefetch_names(slot->walker, slot->frames + trace->count, count - trace->count);
        trace->frames[trace->count].frame = slot->frames[trace->count];
        if (!name_frame(&namer, &trace->frames[trace->count]))
            break;
    }
    return (size_t)(namer.room.next - start);
}

static enum surefoot_outcome outcome_of(const struct surefoot_trace *trace, size_t gaps)
{
    if (gaps > 0 || trace->end != SF_END_ROOT)
        return SUREFOOT_INCOMPLETE;
    for (size_t i = 0; i < trace->count; i++)
        if (trace->frames[i].frame.flags & SF_FRAME_APPROXIMATE)
            return SUREFOOT_APPROXIMATE;
    return SUREFOOT_EXACT;
}

static void walk_through_loaded_libraries(struct sf_walker_slot *slot, struct sf_trace *walk)
{
    unsigned repeats = 0;
    do
        sf_walk(slot->walker, &slot->thread, walk);
    while (sf_must_repeat_walk(sf_walker_vm(slot->walker), &slot->memory, walk, &repeats) ||
           sf_libraries_drop_unloaded(&slot->modules, &slot->view, walk));
}

SF_RARE static void drop_agents_frames(const struct sf_walker_slot *slot, struct sf_trace *walk)
{
    const struct sf_module *agent = sf_module_at(&slot->modules, slot->thread.registers.pc);
    size_t own = 0;
    while (agent && own < walk->count &&
           sf_module_at(&slot->modules, walk->frames[own].pc) == agent)
        own++;
    walk->count -= own;
    memmove(walk->frames, walk->frames + own, walk->count * sizeof *walk->frames);
}

/* Fills the `size` bytes that follow `trace`, and returns how many it used. */
SF_USUAL static size_t walk_and_name(struct sf_walker_slot *slot, enum sf_detail detail,
                                     struct surefoot_trace *trace, size_t size)
{
    /* Frames may take three quarters of the room: deep stacks repeat their names. */
    size_t capacity = size / 4 * 3 / sizeof *trace->frames;
    struct sf_trace walk = {.frames = slot->frames,
                            .capacity =
                                capacity < SUREFOOT_MAX_FRAMES ? capacity : SUREFOOT_MAX_FRAMES};
    walk_through_loaded_libraries(slot, &walk);
    if (slot->is_inside_agent)
        drop_agents_frames(slot, &walk);
    sf_prefetch_names(slot->walker, walk.frames, walk.count);
    sf_prune_chains(slot->walker, &walk);

    trace->frames = (struct surefoot_frame *)(trace + 1);
    size_t used = name_frames(slot, walk.count, detail, trace, size);
    trace->end = trace->count < walk.count ? SF_END_TOO_DEEP : walk.end;
    trace->outcome = outcome_of(trace, walk.gaps);
    return used;
}

SF_USUAL struct sf_message *sf_trace_message_fill(struct sf_walker_slot *slot,
                                                  const struct sf_trace_message *head)
{
    struct sf_trace_message *message = (struct sf_trace_message *)slot->scratch;
    *message = *head;
    message->origin = (uint64_t)message;
    size_t used =
        walk_and_name(slot, head->detail, &message->trace, sizeof slot->scratch - sizeof *head);
    message->header.size = (uint32_t)(sizeof *head + used);
    return &message->header;
}

/* It lies on the caller's stack. */
struct walk_order {
    struct sf_wanted_thread wanted;
    struct surefoot_trace *trace;
    size_t size;
    enum surefoot_status status;
};

SF_USUAL static void walk_into_buffer(struct sf_walker_slot *slot, void *argument)
{
    struct walk_order *order = argument;
    struct surefoot_trace *trace = order->trace;
    int32_t tid = sf_own_thread()->tid;
    order->status = sf_turn_to_thread(slot, &order->wanted, &tid);
    if (order->status != SUREFOOT_OK)
        return;
    *trace = (struct surefoot_trace){.time_ns = sf_os_now_ns(), .tid = tid};
    (void)walk_and_name(slot, SF_DETAIL_ALL, trace, order->size - sizeof *trace);
}

SF_USUAL enum surefoot_status surefoot_walk_thread(JNIEnv *thread, void *ucontext, void *buffer,
                                                   size_t size)
{
    struct walk_order order = {{thread, ucontext}, buffer, size, SUREFOOT_NO_TRACE};
    if (size >= sizeof *order.trace && sf_pool_vm())
        (void)sf_pool_run(sf_own_context(&order.wanted), walk_into_buffer, &order);
    return order.status;
}

SF_USUAL const struct surefoot_trace *surefoot_walk(void *ucontext, void *buffer, size_t size)
{
    return surefoot_walk_thread(NULL, ucontext, buffer, size) == SUREFOOT_OK ? buffer : NULL;
}

#include "walker/live/agent/mixed_walk.h"

#include "walker/core/base/map.h"
#include "walker/core/fast/fast.h"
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

SF_INLINE bool name_frame(struct namer *namer, struct surefoot_frame *named)
{
    const struct sf_frame *frame = &named->frame;
    const struct surefoot_frame **recent =
        &namer->recent[sf_hash_word(frame->pc + frame->method) % RECENT_FRAMES];
    if (*recent && is_same_place(&(*recent)->frame, frame)) {
        named->names = (*recent)->names;
        return true;
    }
    *recent = named;
    if (namer->detail == SF_DETAIL_ALL)
        sf_fast_describe(namer->walker, frame, &namer->room, &named->names);
    else
        sf_describe_into(namer->walker, frame, namer->detail, &namer->room, &named->names);
    return !namer->room.is_full;
}

SF_USUAL size_t sf_name_frames(struct sf_walker_slot *slot, size_t count, enum sf_detail detail,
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
        if (trace->count % SF_FRAMES_PER_BATCH == 0)
            sf_prefetch_names(slot->walker, slot->frames + trace->count, count - trace->count,
                              detail);
        trace->frames[trace->count].frame = slot->frames[trace->count];
        if (!name_frame(&namer, &trace->frames[trace->count]))
            break;
    }
    return (size_t)(namer.room.next - start);
}

SF_USUAL void sf_conclude_trace(struct surefoot_trace *trace, const struct sf_trace *walk,
                                size_t kept)
{
    trace->end = kept < walk->count ? SF_END_TOO_DEEP : walk->end;
    trace->outcome =
        walk->gaps > 0 || trace->end != SF_END_ROOT ? SUREFOOT_INCOMPLETE : SUREFOOT_EXACT;
    for (size_t i = 0; i < kept && trace->outcome == SUREFOOT_EXACT; i++)
        if (walk->frames[i].flags & SF_FRAME_APPROXIMATE)
            trace->outcome = SUREFOOT_APPROXIMATE;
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

SF_USUAL struct sf_trace sf_walk_mixed(struct sf_walker_slot *slot, size_t capacity,
                                       bool wants_lines)
{
    struct sf_trace walk = {.frames = slot->frames,
                            .capacity =
                                capacity < SUREFOOT_MAX_FRAMES ? capacity : SUREFOOT_MAX_FRAMES};
    sf_fast_expect_frames(slot->walker, slot->frames, slot->last_count);
    walk_through_loaded_libraries(slot, &walk);
    if (slot->is_inside_agent)
        drop_agents_frames(slot, &walk);
    sf_fast_add_method_ids(slot->walker, &walk, wants_lines);
    sf_fast_prune_chains(slot->walker, &walk);
    slot->last_count = walk.count;
    return walk;
}

SF_USUAL size_t sf_walk_and_name(struct sf_walker_slot *slot, struct surefoot_trace *trace,
                                 size_t size)
{
    /* Frames may take three quarters of the room: deep stacks repeat their names. */
    struct sf_trace walk = sf_walk_mixed(slot, size / 4 * 3 / sizeof *trace->frames, true);
    trace->frames = (struct surefoot_frame *)(trace + 1);
    size_t used = sf_name_frames(slot, walk.count, SF_DETAIL_ALL, trace, size);
    sf_conclude_trace(trace, &walk, trace->count);
    return used;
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
    (void)sf_walk_and_name(slot, trace, order->size - sizeof *trace);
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

#include "walker/live/agent/samples.h"

#include "walker/core/fast/fast.h"
#include "walker/live/agent/mixed_walk.h"
#include "walker/live/agent/own_thread.h"
#include "walker/live/sent_names.h"

#include <stdatomic.h>
#include <string.h>

/* The rest of the channel is kept for samples, so that a flood of requests costs none. */
#define ROOM_FOR_REQUESTS (SF_QUEUE_CELLS * SF_QUEUE_CELL_SIZE / 2)

static _Atomic(struct sf_channel *) channel;
static struct sf_sent_names sent;

/* Samples that found no slot. Without one, a handler cannot be sure that the channel is mapped. */
static struct {
    _Atomic uint64_t samples, intervals;
} busy;

/* What is known of a sample before the walk. It lies on the caller's stack, so it is small. */
struct sample_order {
    uint8_t detail;
    uint32_t intervals;
};

static void drop(struct sf_channel *to, uint32_t intervals, enum surefoot_drop cause)
{
    to->dropped[cause]++;
    to->dropped_intervals += intervals;
}

static void report_busy_walkers(struct sf_channel *to)
{
    to->dropped[SUREFOOT_DROP_WALKERS_BUSY] += atomic_exchange(&busy.samples, 0);
    to->dropped_intervals += atomic_exchange(&busy.intervals, 0);
}

SF_INLINE void abridge(struct sf_walker *walker, const struct sf_trace *walk, bool wants_lines,
                       struct sf_brief_frame *briefs)
{
    for (size_t i = 0; i < walk->count; i++) {
        const struct sf_frame *frame = &walk->frames[i];
        briefs[i] =
            (struct sf_brief_frame){.key = sf_names_key(walker, frame),
                                    .bci_plus_one = (uint16_t)(frame->bci < 0 ? 0 : frame->bci + 1),
                                    .kind = frame->kind,
                                    .flags = frame->flags,
                                    .cause = frame->cause & 15U,
                                    .compiler = frame->compiler & 15U};
        __builtin_prefetch(sf_sent_bucket(&sent, briefs[i].key));
    }
    for (size_t i = 0; wants_lines && i < walk->count; i++) {
        const struct sf_frame *frame = &walk->frames[i];
        if (i > 0 && frame->method == frame[-1].method && frame->bci == frame[-1].bci)
            briefs[i].line = briefs[i - 1].line;
        else if (frame->method)
            briefs[i].line = (uint16_t)sf_fast_line(walker, frame);
    }
}

/* Moves the frames whose names must be sent to the front, and returns how many they are. */
SF_INLINE size_t gather_new_frames(struct sf_frame *frames, struct sf_trace_message *message)
{
    struct sf_brief_frame *briefs = sf_brief_frames(message);
    size_t count = 0;
    for (size_t i = 0; i < message->brief_count; i++) {
        if (briefs[i].key && sf_names_were_sent(&sent, briefs[i].key, message->epoch))
            continue;
        briefs[i].is_named = true;
        frames[count++] = frames[i];
    }
    return count;
}

/* The stack ends before the first frame whose names have found no room. */
SF_USUAL static void add_names(struct sf_walker_slot *slot, struct sf_trace_message *message,
                               size_t count, enum sf_detail detail)
{
    struct surefoot_trace *trace = &message->trace;
    struct sf_brief_frame *briefs = sf_brief_frames(message);
    trace->frames = (struct surefoot_frame *)(briefs + message->brief_count);
    message->header.size += (uint32_t)sf_name_frames(slot, count, detail, trace,
                                                     sizeof slot->scratch - message->header.size);
    const struct surefoot_frame *named = trace->frames;
    for (uint16_t i = 0; i < message->brief_count; i++) {
        if (!briefs[i].is_named)
            continue;
        if (named == trace->frames + trace->count) {
            memmove(briefs + i, trace->frames, trace->count * sizeof *named);
            message->brief_count = i;
            trace->end = SF_END_TOO_DEEP;
            trace->outcome = SUREFOOT_INCOMPLETE;
            return;
        }
        if (!sf_is_named(&named->frame, &named->names, detail))
            briefs[i].key = 0;
        named++;
    }
}

SF_USUAL static void note_sent_names(const struct sf_trace_message *message)
{
    const struct sf_brief_frame *briefs = sf_brief_frames(message);
    for (size_t i = 0; i < message->brief_count; i++)
        if (briefs[i].is_named && briefs[i].key)
            sf_note_sent_names(&sent, briefs[i].key, message->epoch);
}

SF_USUAL static void walk_and_send(struct sf_walker_slot *slot, void *argument)
{
    static _Atomic uint64_t serial;
    const struct sample_order *order = argument;
    struct sf_channel *to = channel;
    if (!to)
        return;
    bool wants_lines = order->detail == SF_DETAIL_ALL;
    struct sf_trace walk = sf_walk_mixed(slot, SUREFOOT_MAX_FRAMES, wants_lines);

    const struct sf_own_thread *own = sf_own_thread();
    struct sf_trace_message *message = (struct sf_trace_message *)slot->scratch;
    *message = (struct sf_trace_message){
        .header = {SF_MESSAGE_SAMPLE,
                   (uint32_t)(sizeof *message + walk.count * sizeof(struct sf_brief_frame))},
        .origin = (uintptr_t)message,
        .intervals = order->intervals,
        .brief_count = (uint16_t)walk.count,
        .epoch = sf_sent_epoch(&sent),
        .trace = {.tag = ++serial, .time_ns = sf_os_now_ns(), .tid = own->tid}};
    memcpy(message->thread_name, own->name, sizeof own->name);
    sf_conclude_trace(&message->trace, &walk, walk.count);
    abridge(slot->walker, &walk, wants_lines, sf_brief_frames(message));
    size_t new_frames = gather_new_frames(walk.frames, message);
    if (new_frames > 0)
        add_names(slot, message, new_frames, wants_lines ? SF_DETAIL_NO_SOURCE : order->detail);

    if (sf_queue_push(&to->queue, &message->header) != SF_QUEUE_ACCEPTED)
        drop(to, order->intervals, SUREFOOT_DROP_QUEUE_FULL);
    else if (new_frames > 0)
        note_sent_names(message);
    if (busy.samples)
        report_busy_walkers(to);
}

SF_USUAL void sf_samples_take(const ucontext_t *context, uint32_t intervals, enum sf_detail detail)
{
    struct sample_order order = {(uint8_t)detail, intervals};
    if (!sf_pool_run(context, walk_and_send, &order)) {
        busy.intervals += intervals;
        busy.samples++;
    }
}

SF_USUAL bool sf_samples_are_wanted(void)
{
    return channel;
}

SF_USUAL bool sf_samples_add_request(const struct sf_message *message)
{
    struct sf_channel *to = channel;
    if (to && (sf_queue_backlog(&to->queue) + message->size > ROOM_FOR_REQUESTS ||
               sf_queue_push(&to->queue, message) != SF_QUEUE_ACCEPTED))
        drop(to, 0, SUREFOOT_DROP_QUEUE_FULL);
    return to;
}

void sf_samples_set_channel(struct sf_channel *replacement)
{
    if (replacement)
        sf_forget_sent_names(&sent);
    struct sf_channel *old = atomic_exchange(&channel, replacement);
    if (old)
        report_busy_walkers(old);
}

#include "walker/live/agent/samples.h"

#include "walker/live/agent/mixed_walk.h"
#include "walker/live/agent/own_thread.h"

#include <stdatomic.h>
#include <string.h>

/* The rest of the channel is kept for samples, so that a flood of requests costs none. */
#define ROOM_FOR_REQUESTS (SF_QUEUE_CELLS * SF_QUEUE_CELL_SIZE / 2)

static _Atomic(struct sf_channel *) channel;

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

SF_USUAL static void walk_and_send(struct sf_walker_slot *slot, void *argument)
{
    static _Atomic uint64_t serial;
    const struct sample_order *order = argument;
    struct sf_channel *to = channel;
    if (!to)
        return;
    const struct sf_own_thread *own = sf_own_thread();
    struct sf_trace_message head = {
        .header.kind = SF_MESSAGE_SAMPLE,
        .intervals = order->intervals,
        .detail = order->detail,
        .trace = {.tag = ++serial, .time_ns = sf_os_now_ns(), .tid = own->tid}};
    memcpy(head.thread_name, own->name, sizeof own->name);
    if (sf_queue_push(&to->queue, sf_trace_message_fill(slot, &head)) != SF_QUEUE_ACCEPTED)
        drop(to, order->intervals, SUREFOOT_DROP_QUEUE_FULL);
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
    struct sf_channel *old = atomic_exchange(&channel, replacement);
    if (old)
        report_busy_walkers(old);
}

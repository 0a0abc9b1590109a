#include "walker/live/agent/samples.h"

#include "walker/live/agent/early_trace.h"
#include "walker/live/agent/mixed_walk.h"
#include "walker/live/agent/own_thread.h"

#include <stdatomic.h>
#include <string.h>

/* The rest of the channel is kept for samples, so that a flood of requests costs none. */
#define ROOM_FOR_REQUESTS (SF_QUEUE_CELLS * SF_QUEUE_CELL_SIZE / 2)
#define EARLY_PERIOD_NS (50 * SF_NS_PER_MS)

static _Atomic(struct sf_channel *) channel;

/* Samples that found no slot. Without one, a handler cannot be sure that the channel is mapped. */
static struct {
    _Atomic uint64_t samples, intervals;
} busy;

/* What is known of a sample before the walk. It lies on the caller's stack, so it is small. */
struct sample_order {
    uint8_t detail;
    bool is_early; /* decided before the slot takes its libraries */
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

/* Early samples */

static struct sf_queue early_queue;
static pthread_mutex_t early_lock = PTHREAD_MUTEX_INITIALIZER;

static bool can_walk_at_once(void)
{
    return sf_pool_is_converted() && sf_pool_vm();
}

/* A walk that has no unwind rules still finds the Java frames. */
SF_RARE static void postpone(struct sf_walker_slot *slot, struct sf_channel *to,
                             struct sf_trace_message *head)
{
    if (sf_pool_vm()) {
        head->is_provisional = true;
        head->is_provisional =
            sf_queue_push(&to->queue, sf_trace_message_fill(slot, head)) == SF_QUEUE_ACCEPTED;
    }
    const struct sf_message *early = sf_early_trace_begin(slot, head);
    if ((!early || sf_queue_push(&early_queue, early) != SF_QUEUE_ACCEPTED) &&
        !head->is_provisional)
        drop(to, head->intervals, early ? SUREFOOT_DROP_QUEUE_FULL : SUREFOOT_DROP_NOT_RUNNING);
}

static void finish_early(struct sf_message *queued, void *to)
{
    struct sf_trace_message *message = sf_early_trace_finish(queued);
    struct sf_trace_message empty = *sf_early_trace_head(queued);
    bool has_stand_in = empty.is_provisional;
    if (!message && has_stand_in)
        return;
    if (!message) {
        /* Its code has gone meanwhile. */
        message = &empty;
        empty.header.size = sizeof empty;
        empty.trace.end = SF_END_UNKNOWN_CODE;
        empty.trace.outcome = SUREFOOT_INCOMPLETE;
    }
    message->is_provisional = false;
    if (sf_queue_push(&((struct sf_channel *)to)->queue, &message->header) != SF_QUEUE_ACCEPTED &&
        !has_stand_in)
        drop(to, message->intervals, SUREFOOT_DROP_QUEUE_FULL);
}

static void lock_and_finish_early_samples(void)
{
    pthread_mutex_lock(&early_lock);
    if (channel && sf_pool_vm())
        sf_queue_drain(&early_queue, finish_early, channel);
    sf_early_trace_release();
}

static void keep_finishing(void)
{
    for (;; sf_os_sleep(EARLY_PERIOD_NS)) {
        if (!can_walk_at_once())
            continue;
        lock_and_finish_early_samples();
        pthread_mutex_unlock(&early_lock);
    }
}

static bool start_finishing(struct sf_error *error)
{
    static bool has_thread;
    pthread_t thread;
    has_thread = has_thread || sf_os_start_thread("surefoot-early", keep_finishing, &thread, error);
    return has_thread;
}

/* All samples */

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
    if (order->is_early)
        postpone(slot, to, &head);
    else if (sf_queue_push(&to->queue, sf_trace_message_fill(slot, &head)) != SF_QUEUE_ACCEPTED)
        drop(to, order->intervals, SUREFOOT_DROP_QUEUE_FULL);
    if (busy.samples)
        report_busy_walkers(to);
}

SF_USUAL void sf_samples_take(const ucontext_t *context, uint32_t intervals, enum sf_detail detail)
{
    struct sample_order order = {(uint8_t)detail, !can_walk_at_once(), intervals};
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

bool sf_samples_set_channel(struct sf_channel *replacement, struct sf_error *error)
{
    lock_and_finish_early_samples();
    if (channel)
        report_busy_walkers(channel);
    bool can_finish = start_finishing(error);
    channel = can_finish ? replacement : NULL;
    pthread_mutex_unlock(&early_lock);
    return can_finish;
}

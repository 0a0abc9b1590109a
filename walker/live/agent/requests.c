#include "walker/live/agent/requests.h"

#include "walker/live/agent/early_trace.h"
#include "walker/live/agent/mixed_walk.h"
#include "walker/live/agent/own_thread.h"
#include "walker/live/queue.h"

#include <stdatomic.h>
#include <string.h>

#define DELIVERY_PERIOD_NS (50 * SF_NS_PER_MS)
/* Without a receiver, only early samples and the requests that a profile shows are waiting. */
#define IDLE_PERIOD_NS (250 * SF_NS_PER_MS)
#define URGENT_BACKLOG (256U << 10)
#define MAX_WAITS_FOR_WRITERS 2000

static struct sf_queue queue;
static struct sf_os_wakeup wakeup;

/* Held while messages are delivered. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(surefoot_receiver *) receiver;
static void *receiver_context;
static _Atomic(struct sf_channel *) channel;
static bool has_delivery_thread;

static struct {
    _Atomic uint64_t requests;
    _Atomic uint64_t outcomes[SUREFOOT_DROPPED];
    _Atomic uint64_t incomplete[SUREFOOT_MAX_CAUSES];
    _Atomic uint64_t dropped[SUREFOOT_DROP_COUNT];
} counters;

/* Samples that found no slot. Without one, a handler cannot be sure that the channel is mapped. */
static struct {
    _Atomic uint64_t samples, intervals;
} busy;

/* What is known of a trace before the walk. It lies on the caller's stack, so it is small. */
struct trace_request {
    uint8_t kind; /* SF_MESSAGE_SAMPLE or SF_MESSAGE_REQUEST */
    uint8_t detail;
    bool is_early; /* decided before the slot takes its libraries */
    bool is_queued;
    uint32_t intervals;
    uint64_t tag;
};

/* A sample is counted in the channel, so this is for a task of the pool or the holder of `lock`. */
static bool drop(uint32_t kind, uint32_t intervals, enum surefoot_drop cause)
{
    struct sf_channel *to = channel;
    if (kind == SF_MESSAGE_REQUEST) {
        counters.dropped[cause]++;
    } else if (to) {
        to->dropped[cause]++;
        to->dropped_intervals += intervals;
    }
    return false;
}

static void send(struct sf_trace_message *message)
{
    struct sf_channel *to = channel;
    bool has_stand_in = message->is_provisional;
    message->is_provisional = false;
    if (to && sf_queue_push(&to->queue, &message->header) != SF_QUEUE_ACCEPTED && !has_stand_in)
        drop(SF_MESSAGE_SAMPLE, message->header.kind == SF_MESSAGE_SAMPLE ? message->intervals : 0,
             SUREFOOT_DROP_QUEUE_FULL);
}

static bool drop_trace(const struct sf_trace_message *head, enum surefoot_drop cause)
{
    return !head->is_provisional && drop(head->header.kind, head->intervals, cause);
}

static bool push(const struct sf_trace_message *head, const struct sf_message *message)
{
    enum sf_queue_answer answer = message ? sf_queue_push(&queue, message) : SF_QUEUE_CLOSED;
    if (sf_queue_backlog(&queue) >= URGENT_BACKLOG)
        sf_os_wakeup_signal(&wakeup);
    return answer == SF_QUEUE_ACCEPTED ||
           drop_trace(head, answer == SF_QUEUE_FULL ? SUREFOOT_DROP_QUEUE_FULL
                                                    : SUREFOOT_DROP_NOT_RUNNING);
}

/* A walk that has no unwind rules still finds the Java frames. */
SF_RARE static bool postpone(struct sf_walker_slot *slot, struct sf_trace_message *head)
{
    struct sf_channel *to = channel;
    if (head->header.kind == SF_MESSAGE_SAMPLE && to && sf_pool_vm()) {
        head->is_provisional = true;
        head->is_provisional =
            sf_queue_push(&to->queue, sf_trace_message_fill(slot, head)) == SF_QUEUE_ACCEPTED;
    }
    return push(head, sf_early_trace_begin(slot, head));
}

static bool can_walk_at_once(void)
{
    return sf_pool_is_converted() && sf_pool_vm();
}

SF_USUAL static void walk_and_queue(struct sf_walker_slot *slot, void *argument)
{
    struct trace_request *request = argument;
    const struct sf_own_thread *own = sf_own_thread();
    struct sf_trace_message head = {
        .header.kind = request->kind,
        .intervals = request->intervals,
        .detail = request->detail,
        .trace = {.tag = request->tag, .time_ns = sf_os_now_ns(), .tid = own->tid}};
    memcpy(head.thread_name, own->name, sizeof own->name);
    if (request->is_early)
        request->is_queued = postpone(slot, &head);
    else if (request->kind == SF_MESSAGE_SAMPLE)
        send((struct sf_trace_message *)sf_trace_message_fill(slot, &head));
    else
        request->is_queued = push(&head, sf_trace_message_fill(slot, &head));
}

bool surefoot_request(void *ucontext, uint64_t tag)
{
    struct trace_request request = {
        SF_MESSAGE_REQUEST, SF_DETAIL_ALL, !can_walk_at_once(), false, 1, tag};
    counters.requests++;
    if (!sf_pool_vm())
        return drop(SF_MESSAGE_REQUEST, 0, SUREFOOT_DROP_NOT_RUNNING);
    if (!receiver && !channel)
        return drop(SF_MESSAGE_REQUEST, 0, SUREFOOT_DROP_NO_RECEIVER);
    if (!sf_pool_run(ucontext, walk_and_queue, &request))
        return drop(SF_MESSAGE_REQUEST, 0, SUREFOOT_DROP_WALKERS_BUSY);
    return request.is_queued;
}

SF_USUAL void sf_requests_sample(const ucontext_t *context, uint32_t intervals,
                                 enum sf_detail detail)
{
    static _Atomic uint64_t serial;
    struct trace_request request = {SF_MESSAGE_SAMPLE, (uint8_t)detail, !can_walk_at_once(), false,
                                    intervals,         ++serial};
    if (!sf_pool_run(context, walk_and_queue, &request)) {
        busy.samples++;
        busy.intervals += intervals;
    }
}

static void deliver(struct sf_message *queued)
{
    struct sf_trace_message *message = (struct sf_trace_message *)queued;
    struct sf_trace_message empty;
    if (queued->kind == SF_MESSAGE_EARLY && !(message = sf_early_trace_finish(queued))) {
        /* Its code has gone meanwhile. A request that was accepted is delivered all the same. */
        message = &empty;
        empty = *sf_early_trace_head(queued);
        empty.header.size = sizeof empty;
        empty.trace.end = SF_END_UNKNOWN_CODE;
        empty.trace.outcome = SUREFOOT_INCOMPLETE;
        if (empty.is_provisional)
            return;
    }
    (void)sf_message_settle(&message->header);
    send(message);
    if (message->header.kind != SF_MESSAGE_REQUEST)
        return;
    surefoot_receiver *receive = receiver;
    if (!channel && !receive) {
        drop(SF_MESSAGE_REQUEST, 0, SUREFOOT_DROP_NO_RECEIVER);
        return;
    }
    const struct surefoot_trace *trace = &message->trace;
    if (receive)
        receive(trace, receiver_context);
    if (trace->outcome == SUREFOOT_INCOMPLETE)
        counters.incomplete[sf_trace_cause(trace)]++;
    counters.outcomes[trace->outcome]++;
}

static void report_busy_walkers(struct sf_channel *to)
{
    to->dropped[SUREFOOT_DROP_WALKERS_BUSY] += atomic_exchange(&busy.samples, 0);
    to->dropped_intervals += atomic_exchange(&busy.intervals, 0);
}

/* Delivers what was reserved before the call, waiting for writers that were preempted. */
static void lock_and_drain(void)
{
    /* A busy delivery thread would otherwise take the lock again before a waiting thread woke. */
    static pthread_mutex_t turnstile = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&turnstile);
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&turnstile);

    /* Samples of a JVM that is still starting wait for its tables. */
    uint64_t end = sf_pool_vm() ? queue.tail + sf_queue_backlog(&queue) / SF_QUEUE_CELL_SIZE : 0;
    for (unsigned waits = 0; queue.tail < end && waits < MAX_WAITS_FOR_WRITERS;) {
        size_t size;
        struct sf_message *message = sf_queue_front(&queue, &size);
        if (message) {
            deliver(message);
            (void)sf_queue_pop(&queue);
        } else {
            sf_os_sleep(SF_NS_PER_MS);
            waits++;
        }
    }
    sf_early_trace_release();
    if (channel)
        report_busy_walkers(channel);
}

static void keep_delivering(void)
{
    for (uint64_t period = DELIVERY_PERIOD_NS;;) {
        sf_os_wakeup_wait(&wakeup, period);
        if (!can_walk_at_once())
            continue;
        lock_and_drain();
        period = receiver ? DELIVERY_PERIOD_NS : IDLE_PERIOD_NS;
        pthread_mutex_unlock(&lock);
    }
}

static bool start_delivery_thread(struct sf_error *error)
{
    pthread_t thread;
    if (!has_delivery_thread) {
        sf_os_wakeup_init(&wakeup);
        has_delivery_thread =
            sf_os_start_thread("surefoot-traces", keep_delivering, &thread, error);
    }
    return has_delivery_thread;
}

bool surefoot_set_receiver(surefoot_receiver *replacement, void *context, struct sf_error *error)
{
    lock_and_drain();
    bool can_deliver = start_delivery_thread(error);
    receiver = can_deliver ? replacement : NULL;
    receiver_context = context;
    if (can_deliver)
        sf_os_wakeup_signal(&wakeup); /* its period changes */
    pthread_mutex_unlock(&lock);
    return can_deliver;
}

bool sf_requests_set_channel(struct sf_channel *replacement, struct sf_error *error)
{
    lock_and_drain();
    bool can_deliver = start_delivery_thread(error);
    channel = can_deliver ? replacement : NULL;
    pthread_mutex_unlock(&lock);
    return can_deliver;
}

void sf_requests_close(void)
{
    sf_queue_close(&queue);
    lock_and_drain();
    pthread_mutex_unlock(&lock);
}

/* `requests` is read last, so that it is never below the sum of the outcomes. */
void surefoot_get_counts(struct surefoot_counts *counts)
{
    *counts = (struct surefoot_counts){0};
    for (size_t i = 0; i < SUREFOOT_DROPPED; i++)
        counts->outcomes[i] = counters.outcomes[i];
    for (size_t i = 0; i < SUREFOOT_MAX_CAUSES; i++)
        counts->incomplete[i] = counters.incomplete[i];
    for (size_t i = 0; i < SUREFOOT_DROP_COUNT; i++) {
        counts->dropped[i] = counters.dropped[i];
        counts->outcomes[SUREFOOT_DROPPED] += counts->dropped[i];
    }
    counts->requests = counters.requests;
}

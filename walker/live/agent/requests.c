#include "live/agent/requests.h"

#include "live/agent/early_trace.h"
#include "live/agent/mixed_walk.h"
#include "live/agent/own_thread.h"
#include "live/agent/queue.h"

#include <stdatomic.h>
#include <string.h>

#define DELIVERY_PERIOD_NS (50 * SF_NS_PER_MS)
/* Waking a thread costs more than a sample, and nobody waits for a profile's. */
#define LISTENER_PERIOD_NS (250 * SF_NS_PER_MS)
#define URGENT_BACKLOG (256U << 10)
#define MAX_WAITS_FOR_WRITERS 2000

static struct sf_queue queue;
static struct sf_os_bell bell;

/* Held while messages are delivered. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(surefoot_receiver *) receiver;
static void *receiver_context;
static _Atomic(const struct sf_listener *) listener;
static bool has_courier;

static struct {
    _Atomic uint64_t requests;
    _Atomic uint64_t outcomes[SUREFOOT_DROPPED];
    _Atomic uint64_t incomplete[SUREFOOT_MAX_CAUSES];
    _Atomic uint64_t dropped[SUREFOOT_DROP_COUNT];
} counters;

static bool drop(enum surefoot_drop cause)
{
    counters.dropped[cause]++;
    return false;
}

static bool push(const struct sf_message *message)
{
    enum sf_queue_answer answer = sf_queue_push(&queue, message);
    if (sf_queue_backlog(&queue) >= URGENT_BACKLOG)
        sf_os_bell_ring(&bell);
    return answer == SF_QUEUE_ACCEPTED ||
           drop(answer == SF_QUEUE_FULL ? SUREFOOT_DROP_QUEUE_FULL : SUREFOOT_DROP_NOT_RUNNING);
}

static bool walk_and_push(struct sf_seat *seat, const struct sf_thread *thread,
                          const struct sf_trace_message *head, bool is_early)
{
    if (is_early) {
        const struct sf_message *early = sf_early_trace_begin(seat, thread, head);
        return early ? push(early) : drop(SUREFOOT_DROP_NOT_RUNNING);
    }
    return push(sf_trace_message_fill(seat, thread, head));
}

/* Fills in the rest of `head`. */
SF_USUAL static bool request(const ucontext_t *context, struct sf_trace_message *head)
{
    counters.requests++;
    if (!sf_pool_vm())
        return drop(SUREFOOT_DROP_NOT_RUNNING);
    if (!receiver && !listener)
        return drop(SUREFOOT_DROP_NO_RECEIVER);
    bool is_early = !sf_pool_is_converted();
    struct sf_seat *seat = sf_pool_take(context);
    if (!seat)
        return drop(SUREFOOT_DROP_WALKERS_BUSY);

    const struct sf_own_thread *own = sf_own_thread();
    head->trace.time_ns = sf_os_now_ns();
    head->trace.tid = own->tid;
    memcpy(head->thread_name, own->name, sizeof own->name);
    struct sf_thread thread = sf_interrupted_thread(seat, context);
    bool is_queued = walk_and_push(seat, &thread, head, is_early);
    sf_pool_give_back(seat);
    return is_queued;
}

bool surefoot_request(void *ucontext, uint64_t tag)
{
    return request(ucontext, &(struct sf_trace_message){.header.kind = SF_MESSAGE_REQUEST,
                                                        .intervals = 1,
                                                        .detail = SF_DETAIL_ALL,
                                                        .trace.tag = tag});
}

SF_USUAL void sf_requests_sample(const ucontext_t *context, uint32_t intervals,
                                 enum sf_detail detail)
{
    static _Atomic uint64_t serial;
    (void)request(context, &(struct sf_trace_message){.header.kind = SF_MESSAGE_SAMPLE,
                                                      .intervals = intervals,
                                                      .detail = detail,
                                                      .trace.tag = ++serial});
}

void sf_requests_post(const struct sf_message *message)
{
    if (listener)
        (void)sf_queue_push(&queue, message);
}

static void deliver(struct sf_message *message)
{
    if (message->kind == SF_MESSAGE_EARLY && !(message = sf_early_trace_finish(message))) {
        drop(SUREFOOT_DROP_NOT_RUNNING);
        return;
    }
    (void)sf_message_settle(message);
    surefoot_receiver *receive = message->kind == SF_MESSAGE_REQUEST ? receiver : NULL;
    const struct sf_listener *listen = listener;
    if (listen)
        listen->take(message);
    if (message->kind != SF_MESSAGE_REQUEST && message->kind != SF_MESSAGE_SAMPLE)
        return;
    if (!listen && !receive) {
        drop(SUREFOOT_DROP_NO_RECEIVER);
        return;
    }
    const struct surefoot_trace *trace = &((struct sf_trace_message *)message)->trace;
    if (receive)
        receive(trace, receiver_context);
    if (trace->outcome == SUREFOOT_INCOMPLETE)
        counters.incomplete[sf_trace_cause(trace)]++;
    counters.outcomes[trace->outcome]++;
}

/* Delivers what was reserved before the call, waiting for writers that were preempted. */
static void lock_and_drain(void)
{
    /* A busy courier would otherwise take the lock again before a waiting thread woke. */
    static pthread_mutex_t turnstile = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&turnstile);
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&turnstile);

    uint64_t end = queue.tail + sf_queue_backlog(&queue) / SF_QUEUE_CELL_SIZE;
    for (unsigned waits = 0; queue.tail < end && waits < MAX_WAITS_FOR_WRITERS;) {
        struct sf_message *message = sf_queue_front(&queue);
        if (message) {
            deliver(message);
            sf_queue_pop(&queue);
        } else {
            sf_os_sleep(SF_NS_PER_MS);
            waits++;
        }
    }
    sf_early_trace_release();
    if (listener)
        listener->flush();
}

static void *keep_delivering(void *unused)
{
    for (uint64_t period = DELIVERY_PERIOD_NS;;) {
        sf_os_bell_wait(&bell, period);
        if (!sf_pool_is_converted())
            continue;
        lock_and_drain();
        period = receiver ? DELIVERY_PERIOD_NS : LISTENER_PERIOD_NS;
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

static bool start_courier(struct sf_error *error)
{
    pthread_t thread;
    if (!has_courier) {
        sf_os_bell_init(&bell);
        has_courier = sf_os_start_thread("surefoot-traces", keep_delivering, &thread, error);
    }
    return has_courier;
}

bool surefoot_set_receiver(surefoot_receiver *replacement, void *context, struct sf_error *error)
{
    lock_and_drain();
    bool can_deliver = start_courier(error);
    receiver = can_deliver ? replacement : NULL;
    receiver_context = context;
    if (can_deliver)
        sf_os_bell_ring(&bell); /* its period changes */
    pthread_mutex_unlock(&lock);
    return can_deliver;
}

bool sf_requests_set_listener(const struct sf_listener *replacement, struct sf_error *error)
{
    lock_and_drain();
    bool can_deliver = start_courier(error);
    listener = can_deliver ? replacement : NULL;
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

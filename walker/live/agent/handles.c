#include "walker/live/agent/handles.h"

#include "walker/core/base/error.h"
#include "walker/live/queue.h"

#include <inttypes.h>
#include <stdatomic.h>

#define HANDLE_COUNT (1 + SUREFOOT_MAX_HANDLES)
#define DELIVERY_PERIOD_NS (50 * SF_NS_PER_MS)
#define IDLE_PERIOD_NS (60 * SF_NS_PER_SECOND)
#define URGENT_BACKLOG (256U << 10)

struct counters {
    _Atomic uint64_t requests;
    _Atomic uint64_t outcomes[SUREFOOT_DROPPED];
    _Atomic uint64_t incomplete[SUREFOOT_MAX_CAUSES];
    _Atomic uint64_t dropped[SUREFOOT_DROP_COUNT];
};

/* It is never freed, so that a handler may look at one that has been stopped. Its thread stays too,
 * since a receiver may have attached that to the JVM. */
struct sf_handle {
    _Atomic surefoot_handle name; /* 0 unless it is open */
    _Atomic unsigned users;
    _Atomic(surefoot_receiver *) receiver;
    struct sf_queue *queue; /* set before the receiver */
    struct counters counters;
    struct sf_os_wakeup wakeup;

    pthread_mutex_t lock; /* held while traces are delivered */
    /* A busy delivery thread would otherwise take the lock again before a waiting thread woke. */
    pthread_mutex_t turnstile;
    void *context;
    bool has_thread;
    _Atomic bool awaits_thread;
    _Atomic bool is_taken; /* from the start of an open to the end of a stop */
};

/* The first is the default one. A name is 1 + its index, plus a multiple of their count. */
static struct sf_handle handles[HANDLE_COUNT] = {
    {.name = SUREFOOT_DEFAULT_HANDLE, .is_taken = true}};
static _Atomic unsigned receivers;
static _Atomic bool is_closed;
static _Thread_local bool is_in_receiver;

static struct sf_handle *handle_named(surefoot_handle name)
{
    return &handles[(name - 1) % HANDLE_COUNT];
}

/* Without the first test, a flood on a stopped handle could keep the stop waiting. */
SF_USUAL struct sf_handle *sf_handle_enter(surefoot_handle name)
{
    struct sf_handle *handle = handle_named(name);
    if (!name || handle->name != name)
        return NULL;
    handle->users++;
    if (handle->name == name)
        return handle;
    sf_handle_leave(handle);
    return NULL;
}

SF_USUAL void sf_handle_leave(struct sf_handle *handle)
{
    handle->users--;
}

SF_USUAL bool sf_handle_has_receiver(const struct sf_handle *handle)
{
    return handle->receiver;
}

SF_USUAL bool sf_handle_is_within_share(const struct sf_handle *handle, unsigned walkers,
                                        unsigned others)
{
    return handle->users * (receivers + others + !handle->receiver) <= walkers;
}

static void count_outcome(struct counters *counters, const struct surefoot_trace *trace)
{
    if (trace->outcome == SUREFOOT_INCOMPLETE)
        counters->incomplete[sf_trace_cause(trace)]++;
    counters->outcomes[trace->outcome]++;
}

enum surefoot_status sf_handle_count(struct sf_handle *handle, const struct surefoot_trace *trace)
{
    handle->counters.requests++;
    count_outcome(&handle->counters, trace);
    return SUREFOOT_OK;
}

enum surefoot_status sf_handle_drop(struct sf_handle *handle, enum surefoot_drop cause)
{
    handle->counters.requests++;
    handle->counters.dropped[cause]++;
    return SUREFOOT_NO_TRACE;
}

SF_USUAL enum surefoot_status sf_handle_queue(struct sf_handle *handle,
                                              const struct sf_message *trace)
{
    handle->counters.requests++;
    enum sf_queue_answer answer = is_closed ? SF_QUEUE_CLOSED : sf_queue_push(handle->queue, trace);
    if (sf_queue_backlog(handle->queue) >= URGENT_BACKLOG)
        sf_os_wakeup_signal(&handle->wakeup);
    if (answer == SF_QUEUE_ACCEPTED)
        return SUREFOOT_OK;
    handle->counters
        .dropped[answer == SF_QUEUE_FULL ? SUREFOOT_DROP_QUEUE_FULL : SUREFOOT_DROP_NOT_RUNNING]++;
    return SUREFOOT_NO_TRACE;
}

static void deliver(struct sf_message *message, void *context)
{
    struct sf_handle *handle = context;
    surefoot_receiver *receive = handle->receiver;
    const struct surefoot_trace *trace = &((struct sf_trace_message *)message)->trace;
    if (!receive) {
        handle->counters.dropped[SUREFOOT_DROP_NO_RECEIVER]++;
        return;
    }
    (void)sf_message_settle(message);
    is_in_receiver = true;
    receive(trace, handle->context);
    is_in_receiver = false;
    count_outcome(&handle->counters, trace);
}

static void create_locks(void)
{
    for (struct sf_handle *handle = handles; handle < handles + HANDLE_COUNT; handle++) {
        pthread_mutex_init(&handle->lock, NULL);
        pthread_mutex_init(&handle->turnstile, NULL);
    }
}

static void lock(struct sf_handle *handle)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_locks);
    pthread_mutex_lock(&handle->turnstile);
    pthread_mutex_lock(&handle->lock);
    pthread_mutex_unlock(&handle->turnstile);
}

static void drain(struct sf_handle *handle)
{
    if (handle->queue)
        sf_queue_drain(handle->queue, deliver, handle);
}

/* One of these starts for each handle that awaits a thread. It does not matter which gets which. */
static void keep_delivering(void)
{
    size_t index = 0;
    while (!atomic_exchange(&handles[index].awaits_thread, false))
        index = (index + 1) % HANDLE_COUNT;
    for (struct sf_handle *handle = &handles[index];;) {
        sf_os_wakeup_wait(&handle->wakeup, handle->receiver ? DELIVERY_PERIOD_NS : IDLE_PERIOD_NS);
        lock(handle);
        drain(handle);
        pthread_mutex_unlock(&handle->lock);
    }
}

static bool prepare_delivery(struct sf_handle *handle, struct sf_error *error)
{
    pthread_t thread;
    if (!handle->has_thread) {
        if (!sf_os_start_thread("surefoot-traces", keep_delivering, &thread, error))
            return false;
        sf_os_wakeup_init(&handle->wakeup);
        handle->has_thread = true;
        handle->awaits_thread = true;
    }
    if (!handle->queue)
        handle->queue = sf_os_map(sizeof *handle->queue);
    return handle->queue || sf_fail_no_memory(error);
}

static bool replace_receiver(struct sf_handle *handle, surefoot_receiver *receiver, void *context,
                             struct sf_error *error)
{
    lock(handle);
    drain(handle);
    bool can_deliver = !receiver || prepare_delivery(handle, error);
    if (can_deliver) {
        receivers += (unsigned)!handle->receiver - !receiver;
        handle->receiver = receiver;
        handle->context = context;
    }
    if (handle->has_thread)
        sf_os_wakeup_signal(&handle->wakeup); /* its period changes */
    pthread_mutex_unlock(&handle->lock);
    return can_deliver;
}

/* It would wait for itself, or for a receiver that waits for it. */
static bool is_outside_receivers(struct sf_error *error)
{
    return !is_in_receiver || sf_fail(error, "a receiver cannot stop or replace a receiver");
}

bool surefoot_set_receiver(surefoot_receiver *receiver, void *context, struct sf_error *error)
{
    return is_outside_receivers(error) && replace_receiver(handles, receiver, context, error);
}

surefoot_handle surefoot_open(surefoot_receiver *receiver, void *context, struct sf_error *error)
{
    static _Atomic uint64_t openings;
    if (!receiver)
        return sf_fail(error, "a handle needs a receiver");
    size_t index = 0;
    while (atomic_exchange(&handles[index].is_taken, true))
        if (++index == HANDLE_COUNT)
            return sf_fail(error, "%d handles are open already", SUREFOOT_MAX_HANDLES);
    struct sf_handle *handle = &handles[index];
    if (!replace_receiver(handle, receiver, context, error)) {
        handle->is_taken = false;
        return 0;
    }
    surefoot_handle name = ++openings * HANDLE_COUNT + 1 + index;
    handle->name = name;
    return name;
}

/* `requests` is read last, so that it is never below the sum of the outcomes. */
static void read_counts(const struct counters *counters, struct surefoot_counts *counts)
{
    counts->outcomes[SUREFOOT_DROPPED] = 0;
    for (size_t i = 0; i < SUREFOOT_DROPPED; i++)
        counts->outcomes[i] = counters->outcomes[i];
    for (size_t i = 0; i < SUREFOOT_MAX_CAUSES; i++)
        counts->incomplete[i] = counters->incomplete[i];
    for (size_t i = 0; i < SUREFOOT_DROP_COUNT; i++) {
        counts->dropped[i] = counters->dropped[i];
        counts->outcomes[SUREFOOT_DROPPED] += counts->dropped[i];
    }
    counts->requests = counters->requests;
}

bool surefoot_stop(surefoot_handle name, struct surefoot_counts *counts, struct sf_error *error)
{
    struct sf_handle *handle = handle_named(name);
    if (!is_outside_receivers(error))
        return false;
    if (name == SUREFOOT_DEFAULT_HANDLE)
        return sf_fail(error, "the default handle cannot be stopped");
    if (!name || !atomic_compare_exchange_strong(&handle->name, &name, 0))
        return sf_fail(error, "this handle is not open");
    while (handle->users > 0)
        sf_os_sleep(SF_NS_PER_MS);
    (void)replace_receiver(handle, NULL, NULL, error);

    lock(handle);
    if (counts)
        read_counts(&handle->counters, counts);
    handle->counters = (struct counters){0};
    sf_os_unmap(handle->queue, sizeof *handle->queue);
    handle->queue = NULL;
    pthread_mutex_unlock(&handle->lock);
    handle->is_taken = false;
    return true;
}

bool surefoot_handle_counts(surefoot_handle name, struct surefoot_counts *counts)
{
    struct sf_handle *handle = sf_handle_enter(name);
    if (!handle)
        return false;
    read_counts(&handle->counters, counts);
    sf_handle_leave(handle);
    return true;
}

void surefoot_get_counts(struct surefoot_counts *counts)
{
    (void)surefoot_handle_counts(SUREFOOT_DEFAULT_HANDLE, counts);
}

/* The flag stops a flood from keeping a slow receiver busy, and serves for later handles. */
void sf_handles_close(void)
{
    is_closed = true;
    for (struct sf_handle *handle = handles; handle < handles + HANDLE_COUNT; handle++) {
        lock(handle);
        if (handle->queue)
            sf_queue_close(handle->queue);
        drain(handle);
        pthread_mutex_unlock(&handle->lock);
    }
}

void sf_handles_print_counts(FILE *out)
{
    for (size_t i = 0; i < HANDLE_COUNT; i++) {
        surefoot_handle name = handles[i].name;
        struct surefoot_counts counts;
        char noun[48] = "requests";
        if (i > 0)
            snprintf(noun, sizeof noun, "requests on handle %" PRIu64, name);
        if (surefoot_handle_counts(name, &counts))
            sf_counts_print(&counts, noun, out);
    }
}

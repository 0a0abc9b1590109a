#include "replay/profile/receiver.h"

#include "replay/profile/known_names.h"
#include "walker/api/base.h"
#include "walker/api/live.h"

#include <stdlib.h>
#include <string.h>

/* A thread may be sampled just after its ThreadEnd event. A sample later than this is from a new
 * thread with the same id. */
#define TID_REUSE_NS (5 * SF_NS_PER_SECOND)

struct received_thread {
    struct sf_profiled_thread public;
    uint64_t ended_ns; /* 0 while it lives */
    bool is_sampled;
    struct received_thread *next_kept;
};

struct sf_receiver {
    const struct sf_profile_format *format;
    void *writer;
    struct sf_receiver *host;     /* whose writer that is, or NULL for its own */
    struct sf_map threads;        /* by tid: the latest thread with it */
    struct received_thread *kept; /* earlier ones, which the writer refers to */
    uint64_t now_ns;
    struct sf_received totals;
    struct sf_known_names names;
    size_t filled;
    union {
        struct sf_message header;
        struct sf_trace_message trace;
        struct sf_thread_message thread;
        struct sf_failure_message failure;
        char bytes[SF_MAX_MESSAGE_SIZE];
    } message;
};

struct sf_receiver *sf_receiver_create(const struct sf_profile_format *format,
                                       const struct sf_profile_settings *settings)
{
    struct sf_receiver *receiver = calloc(1, sizeof *receiver);
    if (!receiver)
        return NULL;
    receiver->format = format;
    receiver->writer = format->create(settings);
    if (receiver->writer)
        return receiver;
    free(receiver);
    return NULL;
}

struct sf_receiver *sf_receiver_create_guest(struct sf_receiver *host)
{
    struct sf_receiver *guest = calloc(1, sizeof *guest);
    if (guest) {
        guest->format = host->format;
        guest->writer = host->writer;
        guest->host = host;
    }
    return guest;
}

static void destroy_thread(struct received_thread *thread)
{
    if (thread)
        free(thread->public.name);
    free(thread);
}

/* `keeper` is NULL once the writer has gone. */
static void retire_thread(struct sf_receiver *keeper, struct received_thread *thread)
{
    if (keeper && thread && thread->is_sampled) {
        thread->next_kept = keeper->kept;
        keeper->kept = thread;
    } else {
        destroy_thread(thread);
    }
}

void sf_receiver_destroy(struct sf_receiver *receiver)
{
    if (!receiver)
        return;
    if (!receiver->host)
        receiver->format->destroy(receiver->writer);
    for (size_t i = 0; i < receiver->threads.capacity; i++)
        if (receiver->threads.entries[i].used)
            retire_thread(receiver->host,
                          (struct received_thread *)receiver->threads.entries[i].value);
    for (struct received_thread *thread; (thread = receiver->kept);) {
        receiver->kept = thread->next_kept;
        retire_thread(receiver->host, thread);
    }
    sf_map_deinit(&receiver->threads);
    sf_known_names_deinit(&receiver->names);
    free(receiver);
}

static struct received_thread *find_thread(const struct sf_receiver *receiver, int32_t tid)
{
    const uint64_t *found = sf_map_find(&receiver->threads, (uint32_t)tid);
    return found ? (struct received_thread *)*found : NULL;
}

static struct received_thread *add_thread(struct sf_receiver *receiver, int32_t tid)
{
    struct received_thread *earlier = find_thread(receiver, tid);
    struct received_thread *thread = calloc(1, sizeof *thread);
    if (!thread || !sf_map_put(&receiver->threads, (uint32_t)tid, (uint64_t)thread)) {
        free(thread);
        return NULL;
    }
    retire_thread(receiver, earlier);
    thread->public.tid = tid;
    return thread;
}

static bool name_thread(struct received_thread *thread, const char *name)
{
    if (thread->public.name && strcmp(thread->public.name, name) == 0)
        return true;
    char *copy = strdup(name);
    if (!copy)
        return false;
    free(thread->public.name);
    thread->public.name = copy;
    return true;
}

/* A thread may be sampled before the JVM announces it. */
static bool take_thread(struct sf_receiver *receiver, const struct sf_thread_message *message)
{
    struct received_thread *thread = find_thread(receiver, message->tid);
    if (!thread || (thread->public.java_id && thread->public.java_id != message->java_id))
        thread = add_thread(receiver, message->tid);
    if (!thread)
        return false;
    thread->public.java_id = message->java_id;
    thread->ended_ns = message->header.kind == SF_MESSAGE_THREAD_ENDED ? receiver->now_ns : 0;
    return name_thread(thread, message->name);
}

static bool is_in(const struct surefoot_frame *frame, const char *package)
{
    return strncmp(frame->names.class_name, package, strlen(package)) == 0;
}

/* `java Main.java` has javac run first. */
static bool has_program_code(const struct surefoot_trace *trace)
{
    bool is_compiling_source = false;
    for (size_t i = trace->count; i-- > 0;) {
        const struct surefoot_frame *frame = &trace->frames[i];
        is_compiling_source |= is_in(frame, "com/sun/tools/javac/launcher/");
        if (frame->names.class_name[0] && !is_in(frame, "java/") && !is_in(frame, "jdk/") &&
            !is_in(frame, "sun/") &&
            !(is_compiling_source && (is_in(frame, "com/sun/") || is_in(frame, "javax/"))))
            return true;
    }
    return false;
}

static void add_to_totals(struct sf_received *totals, const struct surefoot_trace *trace,
                          uint32_t intervals)
{
    totals->counts.requests++;
    totals->counts.outcomes[trace->outcome]++;
    totals->counts.incomplete[sf_trace_cause(trace)] += trace->outcome == SUREFOOT_INCOMPLETE;
    totals->intervals += intervals;
    totals->frames += trace->count;
    totals->has_program_code = totals->has_program_code || has_program_code(trace);
}

/* Threads' samples may come out of order. */
static void note_time(struct sf_receiver *receiver, uint64_t time_ns)
{
    if (time_ns > receiver->now_ns)
        receiver->now_ns = time_ns;
}

static bool take_trace(struct sf_receiver *receiver, const struct sf_trace_message *message)
{
    struct surefoot_trace whole;
    const struct surefoot_trace *trace = &whole;
    if (!sf_known_names_expand(&receiver->names, message, &whole))
        return false;
    note_time(receiver, trace->time_ns);
    struct received_thread *thread = find_thread(receiver, trace->tid);
    if (!thread || (thread->ended_ns && trace->time_ns > thread->ended_ns + TID_REUSE_NS))
        thread = add_thread(receiver, trace->tid);
    if (!thread || (!thread->public.java_id && !name_thread(thread, message->thread_name)))
        return false;
    thread->is_sampled = true;

    uint32_t intervals = message->header.kind == SF_MESSAGE_SAMPLE ? message->intervals : 0;
    add_to_totals(&receiver->totals, trace, intervals);
    return receiver->format->add(receiver->writer,
                                 &(struct sf_sample){trace, &thread->public, intervals});
}

static bool fail_damaged(struct sf_error *error)
{
    return sf_fail(error, "cannot make sense of the agent's messages; "
                          "does the JVM hold another version of Surefoot?");
}

static bool take_message(struct sf_receiver *receiver, struct sf_error *error)
{
    if (!sf_message_settle(&receiver->message.header))
        return fail_damaged(error);
    switch (receiver->message.header.kind) {
    case SF_MESSAGE_FAILURE:
        return sf_fail(error, "%s", receiver->message.failure.error.message);
    case SF_MESSAGE_SAMPLE:
    case SF_MESSAGE_REQUEST:
        return take_trace(receiver, &receiver->message.trace) || sf_fail_no_memory(error);
    default:
        return take_thread(receiver, &receiver->message.thread) || sf_fail_no_memory(error);
    }
}

bool sf_receiver_take(struct sf_receiver *receiver, const void *bytes, size_t size,
                      struct sf_error *error)
{
    const struct sf_message *header = &receiver->message.header;
    for (size_t done = 0; done < size;) {
        size_t goal = receiver->filled < sizeof *header ? sizeof *header : header->size;
        size_t piece =
            goal - receiver->filled < size - done ? goal - receiver->filled : size - done;
        memcpy(receiver->message.bytes + receiver->filled, (const char *)bytes + done, piece);
        receiver->filled += piece;
        done += piece;
        if (receiver->filled < sizeof *header)
            break;
        bool is_sized = header->size > sizeof *header && header->size <= SF_MAX_MESSAGE_SIZE;
        if (is_sized && receiver->filled < header->size)
            continue;
        receiver->filled = 0;
        if (!(is_sized ? take_message(receiver, error) : fail_damaged(error)))
            return false;
    }
    return true;
}

bool sf_receiver_finish(struct sf_receiver *receiver, struct sf_error *error)
{
    return receiver->format->finish(receiver->writer) || sf_fail_no_memory(error);
}

const struct sf_received *sf_receiver_totals(const struct sf_receiver *receiver)
{
    return &receiver->totals;
}

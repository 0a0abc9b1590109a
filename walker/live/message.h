/* What the agent queues for delivery, and passes as it is to `surefoot profile`. */
#ifndef SF_LIVE_MESSAGE_H
#define SF_LIVE_MESSAGE_H

#include "surefoot_agent.h"
#include "walker/live/os.h"

#include <stdio.h>

#define SF_MAX_MESSAGE_SIZE (3U << 19)
#define SF_MAX_THREAD_NAME_SIZE 512

enum sf_message_kind {
    SF_MESSAGE_SAMPLE = 1,     /* struct sf_trace_message, from the agent's own sampler */
    SF_MESSAGE_REQUEST,        /* struct sf_trace_message, from surefoot_request() */
    SF_MESSAGE_THREAD_STARTED, /* struct sf_thread_message */
    SF_MESSAGE_THREAD_ENDED,   /* struct sf_thread_message, with the name that it came to have */
    SF_MESSAGE_FAILURE,        /* struct sf_failure_message: the last */
};

struct sf_message {
    uint32_t kind;
    uint32_t size; /* of the whole message */
};

/* A frame of a sample, whose names come only the first time. See live/sent_names.h. */
struct sf_brief_frame {
    uint64_t key;          /* of its names; 0 if they are not to be kept */
    uint16_t bci_plus_one; /* 0 where there is none */
    uint16_t line;
    uint8_t kind, flags;
    uint8_t cause : 4, compiler : 4;
    uint8_t is_named; /* it has the names of the trace's next frame */
};

/* Brief frames follow it, then the trace's frames, then their text. If there are brief frames they
 * are the stack, and the trace's only bring names. */
struct sf_trace_message {
    struct sf_message header;
    uint64_t origin; /* the address at which its pointers hold */
    uint32_t intervals;
    char thread_name[SF_OS_THREAD_NAME_SIZE];
    uint16_t brief_count;
    uint16_t epoch; /* of the keys */
    struct surefoot_trace trace;
};

static inline struct sf_brief_frame *sf_brief_frames(const struct sf_trace_message *message)
{
    return (struct sf_brief_frame *)(message + 1);
}

struct sf_thread_message {
    struct sf_message header;
    int32_t tid;
    int64_t java_id;
    char name[SF_MAX_THREAD_NAME_SIZE];
};

struct sf_failure_message {
    struct sf_message header;
    struct sf_error error;
};

/* Checks a message of header.size bytes that was copied here, and makes its pointers hold. */
bool sf_message_settle(struct sf_message *message);

/* Why the trace is incomplete: its first gap's cause, or its end. */
enum sf_end sf_trace_cause(const struct surefoot_trace *trace);

/* One line of outcomes, and one for each cause. `noun` is what was counted, as in "requests". */
void sf_counts_print(const struct surefoot_counts *counts, const char *noun, FILE *out);

#endif

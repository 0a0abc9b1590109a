#include "walker/live/message.h"

#include <inttypes.h>
#include <string.h>

_Static_assert(SF_END_TOO_DEEP < SUREFOOT_MAX_CAUSES, "every cause has a count");
_Static_assert(SF_END_TOO_DEEP < 1 << 4, "a cause fits in a brief frame");

static bool is_terminated(const char *text, size_t size)
{
    return memchr(text, '\0', size);
}

/* Text lies after the frames, and the message's last byte ends it. */
static bool settle_text(const struct sf_trace_message *message, size_t first, const char **text)
{
    uint64_t offset = (uint64_t)*text - message->origin;
    if (offset < first || offset >= message->header.size)
        return false;
    *text = (const char *)message + offset;
    return true;
}

static bool settle_frame(const struct sf_trace_message *message, size_t first_text,
                         struct surefoot_frame *frame)
{
    struct sf_description *names = &frame->names;
    return frame->frame.kind <= SF_FRAME_GAP && frame->frame.cause <= SF_END_TOO_DEEP &&
           settle_text(message, first_text, &names->class_name) &&
           settle_text(message, first_text, &names->name) &&
           settle_text(message, first_text, &names->signature) &&
           settle_text(message, first_text, &names->file) &&
           settle_text(message, first_text, &names->module);
}

static bool are_brief_frames_sound(const struct sf_trace_message *message)
{
    const struct sf_brief_frame *brief = sf_brief_frames(message);
    size_t named = 0;
    for (size_t i = 0; i < message->brief_count; i++) {
        if (brief[i].kind > SF_FRAME_GAP || brief[i].cause > SF_END_TOO_DEEP)
            return false;
        named += brief[i].is_named != 0;
    }
    return message->brief_count == 0 ||
           (message->brief_count <= SUREFOOT_MAX_FRAMES && named == message->trace.count);
}

static bool settle_trace(struct sf_trace_message *message)
{
    struct surefoot_trace *trace = &message->trace;
    size_t size = message->header.size;
    if (size < sizeof *message)
        return false;
    size_t first_frame = sizeof *message + message->brief_count * sizeof(struct sf_brief_frame);
    if (size < first_frame || trace->count > (size - first_frame) / sizeof *trace->frames ||
        (trace->count > 0 && ((const char *)message)[size - 1] != '\0') ||
        (unsigned)trace->outcome >= SUREFOOT_DROPPED || (unsigned)trace->end > SF_END_TOO_DEEP ||
        !is_terminated(message->thread_name, sizeof message->thread_name) ||
        !are_brief_frames_sound(message))
        return false;
    trace->frames = (struct surefoot_frame *)((char *)message + first_frame);
    size_t first_text = first_frame + trace->count * sizeof *trace->frames;
    for (size_t i = 0; i < trace->count; i++)
        if (!settle_frame(message, first_text, &trace->frames[i]))
            return false;
    message->origin = (uint64_t)message;
    return true;
}

bool sf_message_settle(struct sf_message *message)
{
    const struct sf_thread_message *thread = (const void *)message;
    const struct sf_failure_message *failure = (const void *)message;
    switch (message->kind) {
    case SF_MESSAGE_SAMPLE:
    case SF_MESSAGE_REQUEST:
        return settle_trace((struct sf_trace_message *)message);
    case SF_MESSAGE_THREAD_STARTED:
    case SF_MESSAGE_THREAD_ENDED:
        return message->size == sizeof *thread && is_terminated(thread->name, sizeof thread->name);
    case SF_MESSAGE_FAILURE:
        return message->size == sizeof *failure &&
               is_terminated(failure->error.message, sizeof failure->error.message);
    default:
        return false;
    }
}

enum sf_end sf_trace_cause(const struct surefoot_trace *trace)
{
    for (size_t i = 0; i < trace->count; i++)
        if (trace->frames[i].frame.kind == SF_FRAME_GAP)
            return trace->frames[i].frame.cause;
    return trace->end;
}

void sf_counts_print(const struct surefoot_counts *counts, const char *noun, FILE *out)
{
    static const char *const drops[SUREFOOT_DROP_COUNT] = {"not_running", "no_receiver",
                                                           "walkers_busy", "queue_full"};
    const uint64_t *outcomes = counts->outcomes;
    fprintf(out,
            "surefoot: %" PRIu64 " %s: %" PRIu64 " exact, %" PRIu64
            " with an approximate top frame, %" PRIu64 " incomplete, %" PRIu64 " dropped\n",
            counts->requests, noun, outcomes[SUREFOOT_EXACT], outcomes[SUREFOOT_APPROXIMATE],
            outcomes[SUREFOOT_INCOMPLETE], outcomes[SUREFOOT_DROPPED]);
    for (unsigned end = 0; end <= SF_END_TOO_DEEP; end++)
        if (counts->incomplete[end])
            fprintf(out, "%10" PRIu64 " incomplete: %s\n", counts->incomplete[end],
                    sf_end_name(end));
    for (unsigned drop = 0; drop < SUREFOOT_DROP_COUNT; drop++)
        if (counts->dropped[drop])
            fprintf(out, "%10" PRIu64 " dropped: %s\n", counts->dropped[drop], drops[drop]);
}

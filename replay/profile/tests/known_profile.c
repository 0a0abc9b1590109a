/* known_profile COPIES: writes known.collapsed, .html and .jfr, from messages as the agent sends.
 * The messages themselves go to standard output, as a seed for the fuzzer.
 */
#include "replay/profile/receiver.h"
#include "walker/api/base.h"
#include "walker/api/live.h"

#include <stdlib.h>
#include <string.h>

#define HOSTILE "</pre></script><img src=x onerror=\"document.title='taken'\">&amp;\n\xff"

#define JAVA(how, owner, method) FLAGGED(0, how, owner, method)
#define BORROWED(how, owner, method)                                                               \
    FLAGGED(SF_FRAME_APPROXIMATE | SF_FRAME_BORROWED, how, owner, method)
#define FLAGGED(bits, how, owner, method)                                                          \
    {                                                                                              \
        {.kind = (how), .bci = 7, .flags = (bits)},                                                \
        {                                                                                          \
            owner, method, "(I)V", "", 42, "", 0, 0                                                \
        }                                                                                          \
    }
#define OTHER(how, symbol, library)                                                                \
    {                                                                                              \
        {.kind = (how), .bci = SF_NO_BCI},                                                         \
        {                                                                                          \
            "", symbol, "", "", 0, library, 0, 0                                                   \
        }                                                                                          \
    }
#define ROOT JAVA(SF_FRAME_INTERPRETED, "app/Main", "main"), OTHER(SF_FRAME_STUB, "call_stub", "")

static const struct surefoot_frame inlined[] = {JAVA(SF_FRAME_INLINED, "app/Sum", "add"),
                                                JAVA(SF_FRAME_COMPILED, "app/Sum", "all"), ROOT};
static const struct surefoot_frame borrowed[] = {BORROWED(SF_FRAME_INLINED, "app/Far", "away"),
                                                 BORROWED(SF_FRAME_COMPILED, "app/Sum", "all"),
                                                 ROOT};
static const struct surefoot_frame interpreted[] = {
    JAVA(SF_FRAME_INTERPRETED, "app/Sum", "add"), JAVA(SF_FRAME_COMPILED, "app/Sum", "all"), ROOT};
static const struct surefoot_frame hostile[] = {JAVA(SF_FRAME_COMPILED, "app/Odd", HOSTILE), ROOT};
static const struct surefoot_frame native[] = {
    OTHER(SF_FRAME_NATIVE, "", "libz.so.1"),
    OTHER(SF_FRAME_NATIVE, "_ZN9JavaCalls4callEPci", "libjvm.so"), ROOT};

static void take(struct sf_receiver *receiver, const void *bytes, size_t size)
{
    struct sf_error error;
    fwrite(bytes, 1, size, stdout);
    size_t first = size < 5 ? size : 5; /* a header may come in two parts */
    if (!sf_receiver_take(receiver, bytes, first, &error) ||
        !sf_receiver_take(receiver, (const char *)bytes + first, size - first, &error)) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static void name_thread(struct sf_receiver *receiver, enum sf_message_kind kind, int64_t java_id,
                        const char *name)
{
    struct sf_thread_message message = {{kind, sizeof message}, 100, java_id, ""};
    snprintf(message.name, sizeof message.name, "%s", name);
    take(receiver, &message, sizeof message);
}

/* Samples have brief frames, and each name is sent once. */
static uint64_t sent_keys[64];
static size_t sent_count;

static struct sf_brief_frame abridge(const struct surefoot_frame *whole)
{
    const struct sf_frame *frame = &whole->frame;
    struct sf_brief_frame brief = {.key = sf_hash_word((uintptr_t)whole->names.name) +
                                          (uintptr_t)whole->names.class_name,
                                   .bci_plus_one = (uint16_t)(frame->bci < 0 ? 0 : frame->bci + 1),
                                   .line = (uint16_t)whole->names.line,
                                   .kind = frame->kind,
                                   .flags = frame->flags,
                                   .compiler = frame->compiler & 15U,
                                   .is_named = true};
    for (size_t i = 0; i < sent_count; i++)
        brief.is_named &= sent_keys[i] != brief.key;
    if (brief.is_named)
        sent_keys[sent_count++] = brief.key;
    return brief;
}

static char *copy_names(struct sf_description *names, char *text)
{
    const char **strings[] = {&names->class_name, &names->name, &names->signature, &names->file,
                              &names->module};
    for (size_t i = 0; i < SF_COUNT_OF(strings); i++) {
        const char *original = *strings[i];
        *strings[i] = text;
        text = stpcpy(text, original) + 1;
    }
    return text;
}

static void send_trace(struct sf_receiver *receiver, uint32_t intervals,
                       struct surefoot_trace trace, const struct surefoot_frame *frames)
{
    static union {
        struct sf_trace_message message;
        char bytes[8192];
    } out;
    size_t count = trace.count;
    uint16_t brief_count = intervals ? (uint16_t)count : 0;
    struct sf_brief_frame *briefs = sf_brief_frames(&out.message);
    struct surefoot_frame *named = (struct surefoot_frame *)(briefs + brief_count);
    trace.count = 0;
    for (size_t i = 0; i < count; i++)
        if (!brief_count || (briefs[i] = abridge(&frames[i])).is_named)
            named[trace.count++] = frames[i];
    char *text = (char *)(named + trace.count);
    for (size_t i = 0; i < trace.count; i++)
        text = copy_names(&named[i].names, text);
    trace.tid = 100;
    trace.time_ns = sf_os_now_ns();
    struct sf_message header = {intervals ? SF_MESSAGE_SAMPLE : SF_MESSAGE_REQUEST,
                                (uint32_t)(text - out.bytes)};
    out.message = (struct sf_trace_message){.header = header,
                                            .origin = (uint64_t)&out,
                                            .intervals = intervals,
                                            .thread_name = "java",
                                            .brief_count = brief_count,
                                            .trace = trace};
    take(receiver, &out, header.size);
}

#define SEND(intervals, frames, ...)                                                               \
    send_trace(receiver, intervals,                                                                \
               (struct surefoot_trace){.count = SF_COUNT_OF(frames), __VA_ARGS__}, frames)

/* The second thread has the first one's id. Copies of its request make a recording long. */
static void send_all(struct sf_receiver *receiver, unsigned long copies)
{
    sent_count = 0;
    name_thread(receiver, SF_MESSAGE_THREAD_STARTED, 1, "not yet named");
    SEND(1, borrowed, .tag = 1, .outcome = SUREFOOT_APPROXIMATE);
    SEND(2, inlined, .tag = 2);
    SEND(1, interpreted, .tag = 2);
    SEND(1, native, .tag = 3, .outcome = SUREFOOT_INCOMPLETE, .end = SF_END_TOO_DEEP);
    name_thread(receiver, SF_MESSAGE_THREAD_ENDED, 1, "main");
    name_thread(receiver, SF_MESSAGE_THREAD_STARTED, 2, HOSTILE);
    for (unsigned long i = 0; i < copies; i++)
        SEND(0, native, .tag = UINT64_MAX - 1);
    SEND(5, hostile, .tag = 4);
}

int main(int argc, char **argv)
{
    const struct sf_profile_format *const formats[] = {&sf_collapsed_format, &sf_flame_graph_format,
                                                       &sf_jfr_format};
    for (size_t i = 0; argc == 2 && i < SF_COUNT_OF(formats); i++) {
        char path[32];
        snprintf(path, sizeof path, "known%s", formats[i]->extension);
        struct sf_profile_settings settings = {fopen(path, "we"), "<b>known</b>", 10000, true};
        struct sf_receiver *receiver = sf_receiver_create(formats[i], &settings);
        struct sf_error error;
        send_all(receiver, formats[i] == &sf_jfr_format ? strtoul(argv[1], NULL, 10) : 1);
        if (!sf_receiver_finish(receiver, &error) || fclose(settings.file) != 0)
            return EXIT_FAILURE;
        sf_receiver_destroy(receiver);
    }
    return argc != 2;
}

/* A Flight Recorder file: chunks, each a header, events, constant pools and metadata. */
#include "replay/profile/intern.h"
#include "replay/profile/jfr_encoding.h"
#include "replay/profile/sample.h"
#include "replay/read/stack/frame_text.h"
#include "walker/live/os.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define HEADER_SIZE 68
#define CHUNK_SIZE (2U << 20) /* writing one takes about four times as much memory */

/* A late sample stands for many intervals, and gets one event for each, up to this limit. */
#define MAX_EVENTS_PER_SAMPLE 1000

struct jfr {
    FILE *file;
    uint64_t epoch_ns; /* added to a trace's time, gives wall-clock time */
    uint64_t start_ns, end_ns;
    /* Readers carry constants over from one chunk to the next, so no key is used twice. */
    uint64_t first_key;
    struct sf_intern pools[SF_JFR_TYPE_COUNT]; /* values as written; but threads by address */
    struct sf_buffer events;
    struct sf_buffer value, stack; /* scratch */
};

static void *create(const struct sf_profile_settings *settings)
{
    struct jfr *jfr = malloc(sizeof *jfr);
    struct timespec calendar;
    clock_gettime(CLOCK_REALTIME, &calendar);
    uint64_t now = sf_os_now_ns();
    if (jfr)
        *jfr = (struct jfr){.file = settings->file,
                            .epoch_ns = (uint64_t)calendar.tv_sec * SF_NS_PER_SECOND +
                                        (uint64_t)calendar.tv_nsec - now,
                            .start_ns = now,
                            .end_ns = now,
                            .first_key = 1};
    return jfr;
}

static void destroy(void *writer)
{
    struct jfr *jfr = writer;
    for (size_t type = 0; type < SF_JFR_TYPE_COUNT; type++)
        sf_intern_clear(&jfr->pools[type]);
    free(jfr->events.items);
    free(jfr->value.items);
    free(jfr->stack.items);
    free(jfr);
}

/* Empties `value` into a pool, and returns its key. */
static uint64_t pool(struct jfr *jfr, enum sf_jfr_type type, struct sf_buffer *value)
{
    size_t number = value->failed ? 0 : sf_intern(&jfr->pools[type], value->items, value->count);
    jfr->events.failed |= value->failed || jfr->pools[type].failed;
    value->count = 0;
    return jfr->first_key + number;
}

static uint64_t pool_text(struct jfr *jfr, enum sf_jfr_type type, const char *text)
{
    sf_jfr_put_string(&jfr->value, text);
    return pool(jfr, type, &jfr->value);
}

static void put_numbers(struct sf_buffer *out, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sf_jfr_put_number(out, numbers[i]);
}

#define PUT_NUMBERS(out, ...)                                                                      \
    do {                                                                                           \
        const uint64_t numbers[] = {__VA_ARGS__};                                                  \
        put_numbers(out, numbers, SF_COUNT_OF(numbers));                                           \
    } while (0)

/* JFR has only methods, so a native function or stub becomes a method of a class named after its
 * library. */
static uint64_t pool_method(struct jfr *jfr, const struct surefoot_frame *frame)
{
    const struct sf_description *names = &frame->names;
    char routine[SF_FRAME_TEXT_SIZE];
    bool is_method = sf_category_of(frame) == SF_CATEGORY_JAVA && names->signature[0] == '(';
    const char *owner = is_method ? names->class_name : names->module;
    sf_jfr_put_number(
        &jfr->value,
        pool_text(jfr, SF_JFR_SYMBOL, owner[0] ? owner : sf_frame_kind_name(frame->frame.kind)));
    uint64_t type = pool(jfr, SF_JFR_CLASS, &jfr->value);
    uint64_t name =
        pool_text(jfr, SF_JFR_SYMBOL,
                  is_method ? names->name : sf_routine_name(frame, routine, sizeof routine));
    uint64_t descriptor = pool_text(jfr, SF_JFR_SYMBOL, is_method ? names->signature : "()V");
    PUT_NUMBERS(&jfr->value, type, name, descriptor);
    return pool(jfr, SF_JFR_METHOD, &jfr->value);
}

static const char *frame_type(const struct surefoot_frame *frame)
{
    static const char *const types[] = {
        [SF_FRAME_INTERPRETED] = "Interpreted",
        [SF_FRAME_COMPILED] = "JIT compiled",
        [SF_FRAME_INLINED] = "Inlined",
        [SF_FRAME_JNI] = "Native",
        [SF_FRAME_STUB] = "Stub",
        [SF_FRAME_NATIVE] = "Native code",
        [SF_FRAME_GAP] = "Gap",
    };
    return sf_category_of(frame) == SF_CATEGORY_VM ? "VM" : types[frame->frame.kind];
}

static void put_frame(struct jfr *jfr, const struct surefoot_frame *frame)
{
    uint64_t method = pool_method(jfr, frame);
    uint64_t type = pool_text(jfr, SF_JFR_FRAME_TYPE, frame_type(frame));
    int32_t line = frame->names.line > 0 ? frame->names.line : -1;
    int32_t bci = frame->frame.bci >= 0 ? frame->frame.bci : -1;
    PUT_NUMBERS(&jfr->stack, method, (uint32_t)line, (uint32_t)bci, type);
}

/* "[approximate]" is an extra frame, not a field, because some readers hard-code a frame's fields.
 */
static uint64_t pool_stack(struct jfr *jfr, const struct surefoot_trace *trace)
{
    static const struct surefoot_frame mark = {
        {.kind = SF_FRAME_INLINED, .bci = SF_NO_BCI},
        {.class_name = "", .name = SF_APPROXIMATE_MARK, .signature = "", .module = ""}};
    size_t count = trace->count;
    for (size_t i = 0; i < trace->count; i++)
        count += sf_has_borrowed_callees(trace, i);
    PUT_NUMBERS(&jfr->stack, trace->end != SF_END_ROOT, count);
    for (size_t i = 0; i < trace->count; i++) {
        if (sf_has_borrowed_callees(trace, i))
            put_frame(jfr, &mark);
        put_frame(jfr, &trace->frames[i]);
    }
    return pool(jfr, SF_JFR_STACK_TRACE, &jfr->stack);
}

static void put_thread(struct sf_buffer *out, const char *address)
{
    const struct sf_profiled_thread *thread;
    memcpy(&thread, address, sizeof thread);
    sf_jfr_put_string(out, thread->name);
    sf_jfr_put_number(out, (uint64_t)thread->tid);
    sf_jfr_put_string(out, thread->java_id ? thread->name : NULL);
    sf_jfr_put_number(out, (uint64_t)thread->java_id);
}

static void put_pool(struct jfr *jfr, enum sf_jfr_type type, struct sf_buffer *out)
{
    const struct sf_intern *values = &jfr->pools[type];
    PUT_NUMBERS(out, type, values->ends.count);
    for (size_t i = 0; i < values->ends.count; i++) {
        size_t size;
        const char *value = sf_interned(values, i, &size);
        sf_jfr_put_number(out, jfr->first_key + i);
        if (type == SF_JFR_THREAD)
            put_thread(out, value);
        else
            sf_put_bytes(out, value, size);
    }
}

/* Writes the constant pools as a checkpoint event, and clears them. Empty ones are left out, since
 * readers reject them. */
static void write_pools(struct jfr *jfr)
{
    size_t filled = 0, keys = 0;
    for (enum sf_jfr_type type = SF_JFR_FIRST_POOLED; type < SF_JFR_TYPE_COUNT; type++)
        filled += jfr->pools[type].ends.count > 0;
    /* Between the time and the count: no duration, no earlier checkpoint, and no flags. */
    PUT_NUMBERS(&jfr->stack, SF_JFR_CHECKPOINT, jfr->end_ns, 0, 0, 0, filled);
    for (enum sf_jfr_type type = SF_JFR_FIRST_POOLED; type < SF_JFR_TYPE_COUNT; type++) {
        size_t count = jfr->pools[type].ends.count;
        if (count > 0)
            put_pool(jfr, type, &jfr->stack);
        keys = count > keys ? count : keys;
        sf_intern_clear(&jfr->pools[type]);
    }
    sf_jfr_put_event(&jfr->events, &jfr->stack);
    jfr->first_key += keys;
}

static bool write_chunk(struct jfr *jfr, bool is_last)
{
    enum {
        COMPRESSED_INTEGERS = 1,
        LAST_CHUNK = 2
    };
    static const uint8_t magic_and_version[] = {'F', 'L', 'R', 0, 0, 2, 0, 0};
    uint64_t pools_offset = HEADER_SIZE + jfr->events.count;
    write_pools(jfr);
    uint64_t metadata_offset = HEADER_SIZE + jfr->events.count;
    sf_jfr_put_metadata(&jfr->events);
    if (jfr->events.failed)
        return false;

    const uint64_t words[] = {htobe64(HEADER_SIZE + jfr->events.count),
                              htobe64(pools_offset),
                              htobe64(metadata_offset),
                              htobe64(jfr->epoch_ns + jfr->start_ns),
                              htobe64(jfr->end_ns - jfr->start_ns),
                              htobe64(jfr->start_ns), /* in ticks, which are nanoseconds */
                              htobe64(SF_NS_PER_SECOND)};
    uint32_t flags = htobe32(COMPRESSED_INTEGERS | (is_last ? LAST_CHUNK : 0));
    fwrite(magic_and_version, 1, sizeof magic_and_version, jfr->file);
    fwrite(words, 1, sizeof words, jfr->file);
    fwrite(&flags, 1, sizeof flags, jfr->file);
    fwrite(jfr->events.items, 1, jfr->events.count, jfr->file);
    fflush(jfr->file);
    jfr->events.count = 0;
    jfr->start_ns = jfr->end_ns;
    return true;
}

static bool add(void *writer, const struct sf_sample *sample)
{
    struct jfr *jfr = writer;
    const struct surefoot_trace *trace = sample->trace;
    sf_put_bytes(&jfr->value, &sample->thread, sizeof sample->thread);
    uint64_t thread = pool(jfr, SF_JFR_THREAD, &jfr->value);
    uint64_t stack = pool_stack(jfr, trace);
    uint64_t state = pool_text(jfr, SF_JFR_THREAD_STATE, "STATE_RUNNABLE");
    for (uint32_t i = 0; i < sample->intervals && i < MAX_EVENTS_PER_SAMPLE; i++) {
        PUT_NUMBERS(&jfr->value, SF_JFR_EXECUTION_SAMPLE, trace->time_ns, thread, stack, state);
        sf_jfr_put_event(&jfr->events, &jfr->value);
    }
    PUT_NUMBERS(&jfr->value, SF_JFR_ASYNC_STACK_TRACE, trace->time_ns, thread, stack, trace->tag,
                trace->outcome == SUREFOOT_INCOMPLETE, trace->outcome == SUREFOOT_APPROXIMATE);
    sf_jfr_put_event(&jfr->events, &jfr->value);

    jfr->start_ns = trace->time_ns < jfr->start_ns ? trace->time_ns : jfr->start_ns;
    jfr->end_ns = trace->time_ns > jfr->end_ns ? trace->time_ns : jfr->end_ns;
    size_t size = jfr->events.count + jfr->pools[SF_JFR_STACK_TRACE].bytes.count +
                  jfr->pools[SF_JFR_SYMBOL].bytes.count;
    return !jfr->events.failed && (size < CHUNK_SIZE || write_chunk(jfr, false));
}

static bool finish(void *writer)
{
    return write_chunk(writer, true);
}

const struct sf_profile_format sf_jfr_format = {".jfr", false, create, add, finish, destroy};

/* A Flight Recorder file: chunks, each a header, events, constant pools and metadata. */
#include "replay/profile/intern.h"
#include "replay/profile/jfr_encoding.h"
#include "replay/profile/sample.h"
#include "replay/read/stack/frame_text.h"
#include "walker/live/os.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define HEADER_SIZE 68
#define CHUNK_SIZE (2U << 20)

/* A late sample stands for many intervals, and gets one event for each, up to this limit. */
#define MAX_EVENTS_PER_SAMPLE 1000

#define TID_LIMIT (UINT64_C(1) << 22) /* Linux's PID_MAX_LIMIT */
#define UNKNOWN 0                     /* as a key, or as modifiers */
#define RUNNABLE 5                    /* the JDK's key for that state */

/* Converters go by these keys, which are the JDK's up to 3 and async-profiler's after. They name a
 * frame of type 4 without its class, and would do the same for type 3 if there were a type 5. */
enum frame_type {
    INTERPRETED,
    COMPILED,
    INLINED,
    NATIVE_METHOD,
    NOT_JAVA,
    C1_COMPILED = 6,
};

static const char *const frame_types[] = {
    [INTERPRETED] = "Interpreted", [COMPILED] = "JIT compiled", [INLINED] = "Inlined",
    [NATIVE_METHOD] = "Native",    [NOT_JAVA] = "Native code",  [C1_COMPILED] = "JIT compiled",
};

struct jfr {
    FILE *file;
    uint32_t interval_us;
    uint64_t epoch_ns; /* added to a trace's time, gives wall-clock time */
    uint64_t start_ns, end_ns;
    /* Readers carry constants over from one chunk to the next, so no key gets a second meaning. */
    uint64_t first_key;
    struct sf_intern pools[SF_JFR_TYPE_COUNT]; /* values as written; but threads by address */
    struct sf_map thread_keys;                 /* by address */
    struct sf_map last_keys;                   /* by tid */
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
                            .interval_us = settings->interval_us,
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
    sf_map_deinit(&jfr->thread_keys);
    sf_map_deinit(&jfr->last_keys);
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

static bool is_method(const struct surefoot_frame *frame)
{
    return sf_category_of(frame) == SF_CATEGORY_JAVA && frame->names.signature[0] == '(';
}

/* JFR has only methods, so anything else becomes a method of a class that is named after its
 * library or its kind. */
static uint64_t pool_method(struct jfr *jfr, const struct surefoot_frame *frame)
{
    const struct sf_description *names = &frame->names;
    char routine[SF_FRAME_TEXT_SIZE];
    bool is_java = is_method(frame);
    const char *owner = is_java ? names->class_name : names->module;
    uint64_t class_name =
        pool_text(jfr, SF_JFR_SYMBOL, owner[0] ? owner : sf_frame_kind_name(frame->frame.kind));
    PUT_NUMBERS(&jfr->value, UNKNOWN, class_name, UNKNOWN, UNKNOWN, false);
    uint64_t type = pool(jfr, SF_JFR_CLASS, &jfr->value);
    uint64_t name =
        pool_text(jfr, SF_JFR_SYMBOL,
                  is_java ? names->name : sf_routine_name(frame, routine, sizeof routine));
    uint64_t descriptor = pool_text(jfr, SF_JFR_SYMBOL, is_java ? names->signature : "()V");
    PUT_NUMBERS(&jfr->value, type, name, descriptor, UNKNOWN, false);
    return pool(jfr, SF_JFR_METHOD, &jfr->value);
}

static enum frame_type frame_type(const struct surefoot_frame *frame)
{
    if (!is_method(frame))
        return NOT_JAVA;
    switch (frame->frame.kind) {
    case SF_FRAME_INTERPRETED:
        return INTERPRETED;
    case SF_FRAME_INLINED:
        return INLINED;
    case SF_FRAME_JNI:
        return NATIVE_METHOD;
    default:
        return frame->frame.compiler == SF_COMPILER_C1 ? C1_COMPILED : COMPILED;
    }
}

static void put_frame(struct jfr *jfr, const struct surefoot_frame *frame)
{
    uint64_t method = pool_method(jfr, frame);
    int32_t line = frame->names.line > 0 ? frame->names.line : -1;
    int32_t bci = frame->frame.bci >= 0 ? frame->frame.bci : -1;
    PUT_NUMBERS(&jfr->stack, method, (uint32_t)line, (uint32_t)bci, frame_type(frame));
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

/* Converters show a thread's key as its tid. A later thread with the same tid gets a higher key. */
static uint64_t pool_thread(struct jfr *jfr, const struct sf_profiled_thread *thread)
{
    sf_put_bytes(&jfr->value, &thread, sizeof thread);
    (void)pool(jfr, SF_JFR_THREAD, &jfr->value);
    const uint64_t *known = sf_map_find(&jfr->thread_keys, (uintptr_t)thread);
    if (known)
        return *known;
    uint64_t tid = (uint32_t)thread->tid % TID_LIMIT;
    const uint64_t *last = sf_map_find(&jfr->last_keys, tid);
    uint64_t key = last ? *last + TID_LIMIT : tid;
    if (key == UNKNOWN)
        key = TID_LIMIT;
    jfr->events.failed |= !sf_map_put(&jfr->last_keys, tid, key) ||
                          !sf_map_put(&jfr->thread_keys, (uintptr_t)thread, key);
    return key;
}

static void put_thread(struct jfr *jfr, const char *address)
{
    struct sf_buffer *out = &jfr->value;
    const struct sf_profiled_thread *thread;
    memcpy(&thread, address, sizeof thread);
    const uint64_t *key = sf_map_find(&jfr->thread_keys, (uintptr_t)thread);
    sf_jfr_put_number(out, key ? *key : UNKNOWN);
    sf_jfr_put_string(out, thread->name);
    sf_jfr_put_number(out, (uint64_t)thread->tid);
    sf_jfr_put_string(out, thread->java_id ? thread->name : NULL);
    PUT_NUMBERS(out, (uint64_t)thread->java_id, UNKNOWN, false);
}

/* Empties `bytes` into the file, or into nothing if that is NULL. Returns how many they were. */
static size_t flush(struct sf_buffer *bytes, FILE *file)
{
    size_t size = bytes->count;
    if (file && size > 0)
        fwrite(bytes->items, 1, size, file);
    bytes->count = 0;
    return size;
}

static size_t write_pool(struct jfr *jfr, enum sf_jfr_type type, FILE *file)
{
    const struct sf_intern *values = &jfr->pools[type];
    size_t written = 0;
    PUT_NUMBERS(&jfr->value, type, values->ends.count);
    for (size_t i = 0; i < values->ends.count; i++) {
        size_t size;
        const char *value = sf_interned(values, i, &size);
        if (type == SF_JFR_THREAD) {
            put_thread(jfr, value);
        } else {
            sf_jfr_put_number(&jfr->value, jfr->first_key + i);
            sf_put_bytes(&jfr->value, value, size);
        }
        written += flush(&jfr->value, file);
    }
    return written;
}

static void put_fixed_pools(struct sf_buffer *out)
{
    PUT_NUMBERS(out, SF_JFR_THREAD_STATE, 1, RUNNABLE);
    sf_jfr_put_string(out, "STATE_RUNNABLE");
    PUT_NUMBERS(out, SF_JFR_FRAME_TYPE, SF_COUNT_OF(frame_types) - 1);
    for (size_t key = 0; key < SF_COUNT_OF(frame_types); key++) {
        if (frame_types[key]) {
            sf_jfr_put_number(out, key);
            sf_jfr_put_string(out, frame_types[key]);
        }
    }
}

/* The body of a checkpoint event, as flush() has it: it is too large to copy, so it is measured
 * first. Empty pools are left out, since readers reject them. */
static size_t write_pools(struct jfr *jfr, FILE *file)
{
    size_t filled = 2;
    for (enum sf_jfr_type type = SF_JFR_FIRST_POOLED; type < SF_JFR_TYPE_COUNT; type++)
        filled += jfr->pools[type].ends.count > 0;
    /* Between the time and the count: no duration, no earlier checkpoint, and no flags. */
    PUT_NUMBERS(&jfr->value, SF_JFR_CHECKPOINT, jfr->end_ns, 0, 0, 0, filled);
    put_fixed_pools(&jfr->value);
    size_t written = flush(&jfr->value, file);
    for (enum sf_jfr_type type = SF_JFR_FIRST_POOLED; type < SF_JFR_TYPE_COUNT; type++)
        if (jfr->pools[type].ends.count > 0)
            written += write_pool(jfr, type, file);
    return written;
}

static void clear_pools(struct jfr *jfr)
{
    size_t keys = 0;
    for (enum sf_jfr_type type = SF_JFR_FIRST_POOLED; type < SF_JFR_TYPE_COUNT; type++) {
        size_t count = jfr->pools[type].ends.count;
        keys = count > keys ? count : keys;
        sf_intern_clear(&jfr->pools[type]);
    }
    jfr->first_key += keys;
}

/* From this, converters learn how much CPU time a sample stands for. */
static void put_interval(struct jfr *jfr)
{
    char nanoseconds[24];
    snprintf(nanoseconds, sizeof nanoseconds, "%" PRIu64, jfr->interval_us * UINT64_C(1000));
    PUT_NUMBERS(&jfr->value, SF_JFR_ACTIVE_SETTING, jfr->start_ns, SF_JFR_EXECUTION_SAMPLE);
    sf_jfr_put_string(&jfr->value, "interval");
    sf_jfr_put_string(&jfr->value, nanoseconds);
    sf_jfr_put_event(&jfr->events, &jfr->value);
}

static bool write_chunk(struct jfr *jfr, bool is_last)
{
    enum {
        COMPRESSED_INTEGERS = 1,
        LAST_CHUNK = 2
    };
    static const uint8_t magic_and_version[] = {'F', 'L', 'R', 0, 0, 2, 0, 0};
    struct sf_buffer *metadata = &jfr->stack;
    put_interval(jfr);
    uint64_t pools_offset = HEADER_SIZE + jfr->events.count;
    size_t pools_size = write_pools(jfr, NULL);
    sf_jfr_put_event_size(&jfr->events, pools_size);
    uint64_t metadata_offset = HEADER_SIZE + jfr->events.count + pools_size;
    sf_jfr_put_metadata(metadata);
    if (jfr->events.failed || jfr->value.failed || metadata->failed)
        return false;

    const uint64_t words[] = {htobe64(metadata_offset + metadata->count),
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
    flush(&jfr->events, jfr->file);
    write_pools(jfr, jfr->file);
    flush(metadata, jfr->file);
    fflush(jfr->file);
    clear_pools(jfr);
    jfr->start_ns = jfr->end_ns;
    return true;
}

static bool add(void *writer, const struct sf_sample *sample)
{
    struct jfr *jfr = writer;
    const struct surefoot_trace *trace = sample->trace;
    uint64_t thread = pool_thread(jfr, sample->thread);
    uint64_t stack = pool_stack(jfr, trace);
    for (uint32_t i = 0; i < sample->intervals && i < MAX_EVENTS_PER_SAMPLE; i++) {
        PUT_NUMBERS(&jfr->value, SF_JFR_EXECUTION_SAMPLE, trace->time_ns, thread, stack, RUNNABLE);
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

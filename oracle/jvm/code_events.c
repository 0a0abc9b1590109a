#include "oracle/jvm/code_events.h"

#include "oracle/jvm/code_cache.h"
#include "walker/api/base.h"

#include <jvmticmlr.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define BUCKET_COUNT (1U << 16)

/* Entries are only ever pushed onto a bucket, so readers need no lock. */
struct event_entry {
    struct sf_code_event event;
    struct sf_own_blob blob;
    const struct event_entry *next;
};

static _Atomic(const struct event_entry *) buckets[BUCKET_COUNT];
static _Atomic(const struct sf_code_event *) newest_stub;

static _Atomic(const struct event_entry *) *bucket_of(const struct sf_own_blob *blob)
{
    return &buckets[sf_hash_word(blob->start + (uint32_t)blob->compile_id) % BUCKET_COUNT];
}

static bool same_blob(const struct sf_own_blob *a, const struct sf_own_blob *b)
{
    return a->start == b->start && a->end == b->end && a->name == b->name &&
           a->compile_id == b->compile_id;
}

static bool is_in_table(const struct sf_own_blob *blob, uint64_t start, uint64_t end)
{
    for (const struct event_entry *entry = *bucket_of(blob); entry; entry = entry->next) {
        if (same_blob(&entry->blob, blob) && entry->event.start == start && entry->event.end == end)
            return true;
    }
    return false;
}

/* An entry with `extra` bytes behind it; or NULL if the event is stale or a repeat, or memory ran
 * out. Code without an entry is merely unjudged. */
static struct event_entry *new_entry(const void *code, jint size, bool is_method, size_t extra)
{
    uint64_t start = (uintptr_t)code;
    uint64_t end = start + (uint32_t)size;
    struct sf_own_blob blob;
    if (!sf_own_blob_at(start, &blob) || blob.is_nmethod != is_method || end > blob.end ||
        is_in_table(&blob, start, end))
        return NULL;
    struct event_entry *entry = malloc(sizeof *entry + extra);
    if (entry)
        *entry = (struct event_entry){.event = {.start = start, .end = end}, .blob = blob};
    return entry;
}

static void publish(struct event_entry *entry)
{
    _Atomic(const struct event_entry *) *bucket = bucket_of(&entry->blob);
    entry->next = *bucket;
    while (!atomic_compare_exchange_weak(bucket, &entry->next, entry)) {
    }
}

static const jvmtiCompiledMethodLoadInlineRecord *find_inline_info(const void *compile_info)
{
    static const jvmtiCompiledMethodLoadInlineRecord none;
    const jvmtiCompiledMethodLoadRecordHeader *header = compile_info;
    while (header && header->kind != JVMTI_CMLR_INLINE_INFO)
        header = header->next;
    return header ? (const jvmtiCompiledMethodLoadInlineRecord *)header : &none;
}

/* Returns how many it wrote. Graal may record a position in an intrinsic's source without the
 * methods that led there, which cannot be the stack of a frame of `compiled`. */
static size_t copy_scopes(const PCStackInfo *from, jmethodID compiled, struct sf_code_scope *to)
{
    size_t depth = (size_t)from->numstackframes;
    if (depth > 0 && from->methods[depth - 1] != compiled) {
        *to = (struct sf_code_scope){compiled, SF_NO_BCI};
        return 1;
    }
    /* Below -1, the method's entry, Graal has special values that are not bcis. */
    for (size_t level = 0; level < depth; level++)
        to[level] = (struct sf_code_scope){from->methods[level],
                                           from->bcis[level] < -1 ? SF_NO_BCI : from->bcis[level]};
    return depth;
}

static void JNICALL on_method(jvmtiEnv *jvmti, jmethodID method, jint size, const void *code,
                              jint map_length, const jvmtiAddrLocationMap *map,
                              const void *compile_info)
{
    (void)jvmti, (void)map_length, (void)map;
    const jvmtiCompiledMethodLoadInlineRecord *info = find_inline_info(compile_info);
    size_t record_count = (size_t)info->numpcs;
    size_t extra = record_count * sizeof(struct sf_code_record);
    for (size_t i = 0; i < record_count; i++)
        extra += (size_t)info->pcinfo[i].numstackframes * sizeof(struct sf_code_scope);
    struct event_entry *entry = new_entry(code, size, true, extra);
    if (!entry)
        return;

    struct sf_code_record *records = (struct sf_code_record *)(entry + 1);
    struct sf_code_scope *scope = (struct sf_code_scope *)(records + record_count);
    for (size_t i = 0; i < record_count; i++) {
        const PCStackInfo *from = &info->pcinfo[i];
        records[i] = (struct sf_code_record){
            .pc = (uintptr_t)from->pc, .scopes = scope, .depth = copy_scopes(from, method, scope)};
        scope += records[i].depth;
    }
    entry->event.method = method;
    entry->event.records = records;
    entry->event.record_count = record_count;
    publish(entry);
}

static void JNICALL on_stub(jvmtiEnv *jvmti, const char *name, const void *code, jint size)
{
    (void)jvmti;
    size_t name_size = strlen(name) + 1;
    struct event_entry *entry = new_entry(code, size, false, name_size);
    if (!entry)
        return;
    entry->event.name = memcpy(entry + 1, name, name_size);
    entry->event.older_stub = newest_stub;
    while (!atomic_compare_exchange_weak(&newest_stub, &entry->event.older_stub, &entry->event)) {
    }
    publish(entry);
}

const struct sf_code_event *sf_code_newest_stub(void)
{
    return newest_stub;
}

/* Some code is generated before the JVM posts events. */
static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *env, jthread thread)
{
    (void)env, (void)thread;
    (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
    (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
}

static bool enable(jvmtiEnv *jvmti, jvmtiEvent event)
{
    return (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, event, NULL) == JVMTI_ERROR_NONE;
}

bool sf_code_events_start(JavaVM *vm, struct sf_error *error)
{
    const jvmtiCapabilities capabilities = {.can_generate_compiled_method_load_events = 1};
    const jvmtiEventCallbacks callbacks = {
        .VMInit = on_vm_init, .CompiledMethodLoad = on_method, .DynamicCodeGenerated = on_stub};
    jvmtiEnv *jvmti;
    if (!sf_own_blobs_init(error))
        return false;
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK ||
        (*jvmti)->AddCapabilities(jvmti, &capabilities) != JVMTI_ERROR_NONE ||
        (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks) != JVMTI_ERROR_NONE ||
        !enable(jvmti, JVMTI_EVENT_VM_INIT) || !enable(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD) ||
        !enable(jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED))
        return sf_fail(error, "this JVM does not report its generated code through JVMTI");
    return true;
}

const struct sf_code_event *sf_code_event_at(uint64_t pc)
{
    struct sf_own_blob blob;
    if (!sf_own_blob_at(pc, &blob))
        return NULL;
    const struct sf_code_event *best = NULL;
    for (const struct event_entry *entry = *bucket_of(&blob); entry; entry = entry->next) {
        const struct sf_code_event *event = &entry->event;
        if (!same_blob(&entry->blob, &blob))
            continue;
        if (blob.is_nmethod)
            return event;
        if (event->start <= pc && pc < event->end &&
            (!best || event->end - event->start < best->end - best->start))
            best = event;
    }
    return best;
}

const struct sf_code_event *sf_code_event_of(jmethodID method)
{
    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        for (const struct event_entry *entry = buckets[i]; entry; entry = entry->next) {
            if (entry->event.method == method)
                return &entry->event;
        }
    }
    return NULL;
}

const struct sf_code_record *sf_code_record_after(const struct sf_code_event *code, uint64_t pc)
{
    size_t low = 0;
    size_t high = code->record_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (code->records[middle].pc > pc)
            high = middle;
        else
            low = middle + 1;
    }
    return low < code->record_count ? &code->records[low] : NULL;
}

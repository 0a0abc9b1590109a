#include "walker/live/agent/early_trace.h"

#include "walker/core/base/arch.h"
#include "walker/core/base/map.h"
#include "walker/core/fast/fast.h"
#include "walker/core/walk/reference.h"
#include "walker/image/process.h"
#include "walker/live/agent/mixed_walk.h"

#include <string.h>

#define RED_ZONE 128
#define MAX_STACK_COPY (256U << 10)
/* Where a coroutine's stack ends is not known. */
#define FOREIGN_STACK_COPY (16U << 10)
#define MAX_STACK_SIZE (UINT64_C(1) << 30)
#define MAX_FOREIGN_STACK_SIZE (UINT64_C(1) << 20)

struct early_message {
    struct sf_message header;
    struct sf_trace_message head;
    struct sf_thread thread;
    bool is_inside_agent;
    uint64_t java_frames;        /* their hash, or 0 if they could not be found at once */
    struct sf_range whole_stack; /* from just below sp */
    uint64_t stack_size, java_thread_size;
    char copies[]; /* of those two */
};

static struct {
    const struct early_message *message;
    struct sf_walker_slot *slot;
    struct sf_module_list *list;
} late;

static uint64_t hash_java_frames(struct sf_walker_slot *slot)
{
    struct sf_trace walk = {.frames = slot->frames, .capacity = SUREFOOT_MAX_FRAMES};
    sf_walk_java(slot->walker, &slot->thread, &walk);
    uint64_t hash = 0;
    for (const struct sf_frame *frame = walk.frames; frame < walk.frames + walk.count; frame++)
        if (frame->method)
            hash = sf_hash_word(hash + frame->method) + (uint32_t)frame->bci;
    return walk.end == SF_END_ROOT ? hash : 0;
}

static void copy_stack(const struct sf_walker_slot *slot, struct early_message *early)
{
    uint64_t start = slot->thread.registers.value[sf_arch_info(SF_HOST_ARCH)->sp] - RED_ZONE;
    uint64_t size = sf_os_stack_end() - start;
    size_t wanted = size < MAX_STACK_COPY ? size : MAX_STACK_COPY;
    early->whole_stack = (struct sf_range){start, start + size};
    early->stack_size = wanted;
    if (size <= MAX_STACK_SIZE && sf_read(&slot->view, start, early->copies, wanted))
        return;
    early->stack_size = sf_read_some(&slot->view, start, early->copies, FOREIGN_STACK_COPY);
    bool has_ended = early->stack_size < FOREIGN_STACK_COPY;
    early->whole_stack.end = start + (has_ended ? early->stack_size : MAX_FOREIGN_STACK_SIZE);
}

const struct sf_message *sf_early_trace_begin(struct sf_walker_slot *slot,
                                              const struct sf_trace_message *head)
{
    struct early_message *early = (struct early_message *)slot->scratch;
    *early = (struct early_message){
        .head = *head, .thread = slot->thread, .is_inside_agent = slot->is_inside_agent};
    copy_stack(slot, early);
    if (early->stack_size == 0)
        return NULL;
    if (slot->thread.java_thread) {
        const struct sf_range thread = slot->memory.thread;
        early->java_thread_size =
            sf_read_some(&slot->view, thread.start, early->copies + early->stack_size,
                         thread.end - thread.start);
        early->java_frames = early->stack_size < MAX_STACK_COPY ? hash_java_frames(slot) : 0;
    }
    early->header = (struct sf_message){
        SF_MESSAGE_EARLY, (uint32_t)(sizeof *early + early->stack_size + early->java_thread_size)};
    return &early->header;
}

const struct sf_trace_message *sf_early_trace_head(const struct sf_message *message)
{
    return &((const struct early_message *)message)->head;
}

static bool read_copy(const char *copy, uint64_t copy_size, uint64_t offset, void *out, size_t size)
{
    if (offset > copy_size || size > copy_size - offset)
        return false;
    memcpy(out, copy + offset, size);
    return true;
}

/* What was not copied of the stack has changed since. */
static bool read_as_it_was(void *unused, uint64_t address, void *out, size_t size)
{
    (void)unused;
    const struct early_message *early = late.message;
    if (sf_range_holds(early->whole_stack, address))
        return read_copy(early->copies, early->stack_size, address - early->whole_stack.start, out,
                         size);
    return read_copy(early->copies + early->stack_size, early->java_thread_size,
                     address - early->thread.java_thread, out, size) ||
           sf_read(&late.slot->view, address, out, size);
}

/* A JVM that exits this soon is not kept waiting for all the libraries. */
static bool convert_what_the_stack_needs(const struct early_message *early)
{
    struct sf_error ignored;
    if (!late.list) {
        late.list = sf_module_list_create();
        if (!late.list || !sf_module_list_refresh_own(late.list, sf_own_memory,
                                                      sf_library_is_permanent, &ignored))
            return false;
    }
    uint64_t *words = (uint64_t *)late.slot->scratch;
    size_t count = early->stack_size / sizeof *words;
    memcpy(words, early->copies, count * sizeof *words);
    memcpy(words + count, early->thread.registers.value, sizeof early->thread.registers.value);
    count += SF_REGISTER_COUNT;
    words[count++] = early->thread.registers.pc;
    bool is_covered = sf_module_list_cover(late.list, words, count, &ignored);
    late.slot->modules = *sf_module_list_modules(late.list);
    return is_covered;
}

/* Once any library has been unloaded, one that is here now may not be what the sample met. */
static void keep_only_permanent_libraries(struct sf_walker_slot *slot)
{
    size_t count = 0;
    for (size_t i = 0; i < slot->modules.count && count < SF_MAX_LOADED_MODULES; i++)
        if (sf_library_is_permanent(slot->modules.items[i].code_start))
            slot->loaded_modules[count++] = slot->modules.items[i];
    slot->modules.items = slot->loaded_modules;
    slot->modules.count = count;
}

/* `held` keeps the libraries from being freed. */
static void walk_late(struct sf_walker_slot *held, void *finished)
{
    const struct early_message *early = late.message;
    struct sf_walker_slot *slot = late.slot;
    slot->modules = held->modules;
    if (!held->libraries->has_rules && !convert_what_the_stack_needs(early))
        return;
    if (sf_libraries_were_unloaded())
        keep_only_permanent_libraries(slot);
    slot->thread = early->thread;
    slot->is_inside_agent = early->is_inside_agent;
    sf_walker_forget(slot->walker);
    if (!early->java_frames || early->java_frames == hash_java_frames(slot))
        *(struct sf_message **)finished = sf_trace_message_fill(slot, &early->head);
    sf_walk_memory_end(&slot->memory);
}

static bool prepare_slot(void)
{
    struct sf_error ignored;
    if (!late.slot && !(late.slot = sf_walker_slot_create()))
        return false;
    const struct sf_target target = {SF_HOST_ARCH, {read_as_it_was, NULL}, &late.slot->modules};
    if (!late.slot->walker)
        late.slot->walker = sf_fast_create(&target, sf_pool_vm(), NULL, NULL, &ignored);
    return late.slot->walker;
}

struct sf_trace_message *sf_early_trace_finish(const struct sf_message *message)
{
    struct sf_message *finished = NULL;
    late.message = (const struct early_message *)message;
    if (prepare_slot())
        (void)sf_pool_run(NULL, walk_late, &finished);
    return (struct sf_trace_message *)finished;
}

void sf_early_trace_release(void)
{
    if (late.slot)
        sf_walker_slot_destroy(late.slot);
    sf_module_list_destroy(late.list);
    memset(&late, 0, sizeof late);
}

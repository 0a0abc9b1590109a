#include "live/agent/early_trace.h"

#include "core/hotspot/vm.h"
#include "core/support/map.h"
#include "core/walk/inspect.h"
#include "image/process.h"
#include "live/agent/mixed_walk.h"

#include <string.h>
#include <unistd.h>

#define RED_ZONE 128
#define MAX_STACK_SIZE (256U << 10)
#define JAVA_THREAD_SIZE 4096 /* at most */

struct early_message {
    struct sf_message header;
    struct sf_trace_message head;
    struct sf_thread thread;
    uint64_t java_frames; /* their hash, or 0 if they could not be found at once */
    struct sf_range java_thread_range, stack_range;
    char java_thread[JAVA_THREAD_SIZE];
    char stack[];
};

static struct {
    const struct early_message *message;
    struct sf_seat *seat;
    struct sf_module_list *list;
} late;

static uint64_t hash_java_frames(struct sf_seat *seat, const struct sf_thread *thread)
{
    struct sf_trace walk = {.frames = seat->frames, .capacity = SUREFOOT_MAX_FRAMES};
    sf_walk_java(seat->walker, thread, &walk);
    uint64_t hash = 0;
    for (const struct sf_frame *frame = walk.frames; frame < walk.frames + walk.count; frame++)
        if (frame->method)
            hash = sf_hash_word(hash + frame->method) + (uint32_t)frame->bci;
    return walk.end == SF_END_ROOT ? hash : 0;
}

const struct sf_message *sf_early_trace_begin(struct sf_seat *seat, const struct sf_thread *thread,
                                              const struct sf_trace_message *head)
{
    const struct sf_vm *vm = sf_walker_vm(seat->walker);
    struct early_message *early = (struct early_message *)seat->scratch;
    struct sf_range stack = {thread->registers.value[vm->arch->sp] - RED_ZONE, sf_os_stack_end()};
    uint64_t size = stack.end - stack.start;
    if (size > MAX_STACK_SIZE || !sf_read(&vm->memory, stack.start, early->stack, size))
        return NULL;
    uint64_t address = thread->java_thread;
    size_t known =
        address ? sf_read_some(&vm->memory, address, early->java_thread, JAVA_THREAD_SIZE) : 0;
    early->header = (struct sf_message){SF_MESSAGE_EARLY, (uint32_t)(sizeof *early + size)};
    early->head = *head;
    early->thread = *thread;
    early->java_frames = hash_java_frames(seat, thread);
    early->java_thread_range = (struct sf_range){address, address + known};
    early->stack_range = stack;
    return &early->header;
}

static bool read_copy(struct sf_range range, const char *copy, uint64_t address, void *out,
                      size_t size)
{
    if (!sf_range_holds(range, address) || size > range.end - address)
        return false;
    memcpy(out, copy + (address - range.start), size);
    return true;
}

static bool read_as_it_was(void *unused, uint64_t address, void *out, size_t size)
{
    (void)unused;
    const struct early_message *early = late.message;
    if (early && sf_range_holds(early->stack_range, address))
        return read_copy(early->stack_range, early->stack, address, out, size);
    return (early && read_copy(early->java_thread_range, early->java_thread, address, out, size)) ||
           sf_read(&sf_pool_vm()->memory, address, out, size);
}

/* A JVM that exits this soon is not kept waiting for all the libraries. */
static bool convert_what_the_stack_needs(const struct early_message *early)
{
    struct sf_error ignored;
    if (!late.list) {
        late.list = sf_module_list_create();
        if (!late.list || !sf_module_list_refresh(late.list, getpid(), &ignored))
            return false;
    }
    uint64_t *words = (uint64_t *)late.seat->scratch;
    size_t count = (early->stack_range.end - early->stack_range.start) / sizeof *words;
    memcpy(words, early->stack, count * sizeof *words);
    memcpy(words + count, early->thread.registers.value, sizeof early->thread.registers.value);
    count += SF_REGISTER_COUNT;
    words[count++] = early->thread.registers.pc;
    bool is_covered = sf_module_list_cover(late.list, words, count, &ignored);
    late.seat->modules = *sf_module_list_modules(late.list);
    return is_covered;
}

static struct sf_message *walk_late(const struct early_message *early)
{
    late.message = early;
    sf_walker_forget(late.seat->walker);
    if (early->java_frames && early->java_frames != hash_java_frames(late.seat, &early->thread))
        return NULL;
    return sf_trace_message_fill(late.seat, &early->thread, &early->head);
}

struct sf_message *sf_early_trace_finish(const struct sf_message *message)
{
    const struct early_message *early = (const struct early_message *)message;
    struct sf_error ignored;
    struct sf_message *finished = NULL;
    /* Holding a seat of the pool keeps its libraries from being freed. */
    struct sf_seat *held = sf_pool_take(&(ucontext_t){0});
    if (!held)
        return NULL;
    if (!late.seat)
        late.seat = sf_seat_create((struct sf_memory){read_as_it_was, NULL}, true, &ignored);
    if (late.seat) {
        bool is_converted = sf_pool_is_converted();
        late.seat->modules = sf_libraries()->modules;
        if (is_converted || convert_what_the_stack_needs(early))
            finished = walk_late(early);
    }
    sf_pool_give_back(held);
    return finished;
}

void sf_early_trace_release(void)
{
    if (late.seat)
        sf_seat_destroy(late.seat);
    sf_module_list_destroy(late.list);
    memset(&late, 0, sizeof late);
}

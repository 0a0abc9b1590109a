#include "replay/guest/stage.h"

#include "oracle/session/launch.h"
#include "oracle/session/subprocess.h"
#include "replay/guest/libraries.h"
#include "replay/guest/method_ids.h"
#include "replay/guest/stubs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define RED_ZONE 128
#define CALL_STACK_SIZE (UINT64_C(256) << 10)
#define CONTEXT_ALIGNMENT 64
/* A pack may hold one byte of each page, and so ask for far more memory than its size. */
#define MAX_PAGE_BYTES (UINT64_C(2) << 30)

struct sf_stage {
    struct sf_stage_options options;
    struct sf_pack *pack;
    const struct sf_vm *vm;
    char host_path[PATH_MAX];
    struct sf_address_space space;
    struct sf_exchange *exchange;
    uint64_t spare_stack; /* for a snapshot whose sp is no address */
    struct sf_libraries libraries;
    struct sf_method_ids ids;

    /* What the running host has. */
    uint64_t modules_identity;
    struct sf_ranges library_blocks;
    struct sf_map announced_stubs;
    struct sf_ranges open;

    /* The snapshot that is being set. */
    struct sf_ranges held;
    struct sf_ranges pages;
    bool out_of_memory;
};

/* The host's pointer to a member of the exchange. */
#define IN_HOST(stage, member)                                                                     \
    ((void *)((stage)->space.header->exchange + offsetof(struct sf_exchange, member)))

static void add_range(struct sf_stage *stage, struct sf_ranges *ranges, struct sf_range range)
{
    if (sf_pages_of(range).end)
        stage->out_of_memory |= !sf_array_push(ranges, range);
}

/* Where a signal handler's frames would go. */
static struct sf_range room_below_sp(const struct sf_stage *stage, const struct sf_thread *thread)
{
    uint64_t top = thread->registers.value[stage->vm->arch->sp] - RED_ZONE;
    return (struct sf_range){top - CALL_STACK_SIZE, top};
}

/* Walkers tell a JavaThread from other threads by its vtable. Where the pack lacks that, it reads
 * as zeros, and so alike for all. */
static struct sf_range vtable_of(const struct sf_stage *stage, const struct sf_thread *thread)
{
    uint64_t vtable;
    if (!sf_read_word(&stage->vm->memory, thread->java_thread, &vtable))
        return (struct sf_range){0};
    return sf_range_of(vtable, SF_THREAD_VTABLE_SIZE);
}

static void plan_piece(void *space, uint64_t address, const uint8_t *bytes, size_t size)
{
    (void)bytes;
    sf_space_add(space, sf_range_of(address, size));
}

/* Every snapshot's addresses are reserved before the guest is loaded, and can allocate. */
static bool plan_snapshots(struct sf_stage *stage, struct sf_error *error)
{
    struct sf_address_space *space = &stage->space;
    sf_pack_visit_all_memory(stage->pack, plan_piece, space);
    if (sf_space_size(space) > MAX_PAGE_BYTES)
        return sf_fail(error, "its memory takes over %d GiB of pages", (int)(MAX_PAGE_BYTES >> 30));
    sf_space_avoid(space, stage->vm->code_cache);
    for (size_t i = 0; i < sf_pack_count(stage->pack); i++) {
        const struct sf_thread *thread = &sf_pack_switch(stage->pack, i)->thread;
        sf_space_add(space, room_below_sp(stage, thread));
        sf_space_add(space, vtable_of(stage, thread));
        if (!sf_libraries_add(&stage->libraries, stage->vm->modules, space))
            return sf_fail_no_memory(error);
    }
    return true;
}

static bool create_space(struct sf_stage *stage, struct sf_error *error)
{
    struct sf_address_space *space = &stage->space;
    if (!plan_snapshots(stage, error) ||
        !sf_libraries_place(&stage->libraries, stage->vm->arch, space, error))
        return false;
    uint64_t exchange = sf_space_add_anywhere(space, sizeof *stage->exchange);
    stage->ids.made = sf_space_add_anywhere(space, sizeof(struct sf_made_ids));
    stage->spare_stack = sf_space_add_anywhere(space, CALL_STACK_SIZE);
    if (!exchange || !stage->ids.made || !stage->spare_stack)
        return sf_fail(error, "its memory leaves no room for the guest walker");
    if (!sf_space_create(space, error))
        return false;
    space->header->exchange = exchange;
    stage->exchange = sf_space_at(space, exchange);
    return true;
}

struct sf_stage *sf_stage_create(const struct sf_stage_options *options, struct sf_pack *pack,
                                 const struct sf_vm *vm, struct sf_error *error)
{
    struct sf_stage *stage = calloc(1, sizeof *stage);
    if (!stage) {
        sf_fail_no_memory(error);
        return NULL;
    }
    stage->options = *options;
    stage->pack = pack;
    stage->vm = vm;
    if (sf_find_installed("libexec/surefoot-host", stage->host_path, error) &&
        create_space(stage, error))
        return stage;
    sf_stage_destroy(stage);
    return NULL;
}

void sf_stage_destroy(struct sf_stage *stage)
{
    if (!stage)
        return;
    sf_space_deinit(&stage->space);
    sf_libraries_deinit(&stage->libraries);
    sf_method_ids_deinit(&stage->ids);
    free(stage->library_blocks.items);
    sf_map_deinit(&stage->announced_stubs);
    free(stage->open.items);
    free(stage->held.items);
    free(stage->pages.items);
    free(stage);
}

struct sf_walk_report *sf_stage_report(const struct sf_stage *stage)
{
    return &stage->exchange->report;
}

/* A new host */

static uint64_t vm_variable(const struct sf_vm *vm, const char *name)
{
    const struct sf_module *jvm = sf_module_of_jvm(vm->modules);
    uint64_t value;
    return jvm && sf_read_word(&vm->memory, sf_module_variable(jvm, name), &value) ? value : 0;
}

static void describe_jvm(struct sf_stage *stage)
{
    const struct sf_vm *vm = stage->vm;
    struct sf_exchange *exchange = stage->exchange;
#define READ(name) exchange->variables.name = vm_variable(vm, "gHotSpotVM" #name);
    SF_VM_VARIABLES(READ)
    snprintf(exchange->release, sizeof exchange->release, "%s", vm->release);
    exchange->jvm = (struct sf_guest_jvm){vm->version, IN_HOST(stage, release),
                                          IN_HOST(stage, libraries), vm->modules->count, 0};
    stage->library_blocks.count = 0;
    for (size_t i = 0; i < vm->modules->count; i++) {
        const struct sf_module *module = &vm->modules->items[i];
        struct sf_guest_library *library = &exchange->libraries[i];
        add_range(stage, &stage->library_blocks,
                  sf_library_write(&stage->libraries, vm->arch, &stage->space, module, library));
        snprintf(exchange->library_names[i], SF_GUEST_NAME_SIZE, "%s", module->name);
        library->name = (const char *)IN_HOST(stage, library_names) + i * SF_GUEST_NAME_SIZE;
    }
}

static pid_t run_host(void *context, int socket)
{
    struct sf_stage *stage = context;
    char memory[16], parent[16];
    snprintf(memory, sizeof memory, "%d", stage->space.file);
    snprintf(parent, sizeof parent, "%d", socket);
    char *command[] = {stage->host_path,
                       (char *)stage->options.library,
                       (char *)stage->options.symbol,
                       memory,
                       parent,
                       NULL};
    struct sf_subprocess_options streams = {
        .input = SF_INHERIT, .output = stage->options.output, .errors = SF_INHERIT};
    return sf_subprocess_run(command, &streams);
}

static bool ensure_host(struct sf_stage *stage, struct sf_guest_process *host,
                        struct sf_error *error)
{
    uint64_t identity = sf_modules_identity(stage->vm->modules);
    if (host->pid && identity == stage->modules_identity)
        return true;
    sf_guest_process_stop(host);
    stage->modules_identity = identity;
    stage->open.count = 0;
    sf_map_clear(&stage->announced_stubs);
    describe_jvm(stage);
    return sf_guest_process_start(host, run_host, stage, error);
}

/* A snapshot */

static void note_piece(void *context, uint64_t address, const uint8_t *bytes, size_t size)
{
    (void)bytes;
    struct sf_stage *stage = context;
    add_range(stage, &stage->held, sf_range_of(address, size));
}

static void copy_piece(void *space, uint64_t address, const uint8_t *bytes, size_t size)
{
    if (sf_pages_of(sf_range_of(address, size)).end)
        memcpy(sf_space_at(space, address), bytes, size);
}

static void add_pages(struct sf_stage *stage, const struct sf_range *ranges, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_range(stage, &stage->pages, sf_pages_of(ranges[i]));
    sf_merge_ranges(&stage->pages);
}

/* Nothing is left on its pages of earlier snapshots, or of what the guest has written. */
static void write_memory(struct sf_stage *stage, const struct sf_thread *thread)
{
    stage->held.count = 0;
    stage->pages.count = 0;
    sf_pack_visit_memory(stage->pack, note_piece, stage);
    sf_merge_ranges(&stage->held);
    add_range(stage, &stage->pages, sf_pages_of(vtable_of(stage, thread)));
    add_pages(stage, stage->held.items, stage->held.count);
    for (size_t i = 0; i < stage->pages.count; i++) {
        struct sf_range pages = stage->pages.items[i];
        memset(sf_space_at(&stage->space, pages.start), 0, pages.end - pages.start);
    }
    sf_pack_visit_memory(stage->pack, copy_piece, &stage->space);

    size_t stored = stage->held.count;
    stage->out_of_memory |=
        !sf_method_ids_write(&stage->ids, stage->pack, stage->vm, &stage->space, &stage->held);
    if (stage->held.count > stored)
        add_pages(stage, stage->held.items + stored, stage->held.count - stored);
    sf_merge_ranges(&stage->held);
}

static void write_context(const struct sf_stage *stage, const struct sf_registers *registers,
                          uint64_t address)
{
    ucontext_t *context = memset(sf_space_at(&stage->space, address), 0, sizeof *context);
    const struct sf_arch_info *arch = sf_arch_info(SF_HOST_ARCH);
    char *bytes = (char *)context;
    for (unsigned i = 0; i < arch->register_count; i++)
        memcpy(bytes + (arch->signal_register_offsets[i] - arch->signal_context_offset),
               &registers->value[i], SF_WORD_SIZE);
    memcpy(bytes + (arch->signal_pc_offset - arch->signal_context_offset), &registers->pc,
           SF_WORD_SIZE);
#ifdef __x86_64__
    context->uc_mcontext.fpregs = (fpregset_t)(address + offsetof(ucontext_t, __fpregs_mem));
#endif
}

static struct sf_guest_range in_host(struct sf_range range)
{
    return (struct sf_guest_range){(const char *)range.start, (const char *)range.end};
}

/* As the kernel does for a signal: the context below the red zone, and the frames below that. */
static void write_sample(struct sf_stage *stage, const struct sf_snapshot *snapshot)
{
    const struct sf_thread *thread = &snapshot->thread;
    struct sf_range room = room_below_sp(stage, thread);
    if (!sf_pages_of(room).end)
        room = sf_range_of(stage->spare_stack, CALL_STACK_SIZE);
    add_pages(stage, &room, 1);
    uint64_t context = (room.end - sizeof(ucontext_t)) & -(uint64_t)CONTEXT_ALIGNMENT;
    write_context(stage, &thread->registers, context);

    struct sf_java_thread java_thread;
    struct sf_range stack = {0};
    if (sf_java_thread_read(stage->vm, thread->java_thread, &java_thread))
        stack = java_thread.stack;
    else if (snapshot->stack_end > room.start)
        stack = (struct sf_range){room.start, snapshot->stack_end};

    struct sf_exchange *exchange = stage->exchange;
    exchange->call_stack = room.start;
    exchange->call_stack_size = context - room.start;
    exchange->sample =
        (struct sf_guest_sample){(void *)context, (void *)thread->java_thread, in_host(stack),
                                 IN_HOST(stage, readable), stage->held.count};
    for (size_t i = 0; i < stage->held.count; i++)
        exchange->readable[i] = in_host(stage->held.items[i]);
}

/* Lists the ranges of `these` that `those` lacks. Both are sorted. Returns the new count. */
static size_t list_changes(struct sf_access_change *changes, size_t count,
                           const struct sf_ranges *these, const struct sf_ranges *those, bool opens)
{
    for (size_t i = 0, at = 0; i < these->count; i++) {
        struct sf_range range = these->items[i];
        while (at < those->count && those->items[at].start < range.start)
            at++;
        if (at == those->count || memcmp(&those->items[at], &range, sizeof range) != 0)
            changes[count++] =
                (struct sf_access_change){range.start, range.end - range.start, opens};
    }
    return count;
}

static void open_pages(struct sf_stage *stage)
{
    struct sf_access_change *changes = stage->exchange->changes;
    size_t closed = list_changes(changes, 0, &stage->open, &stage->pages, false);
    stage->exchange->change_count =
        list_changes(changes, closed, &stage->pages, &stage->open, true);
    struct sf_ranges old = stage->open;
    stage->open = stage->pages;
    stage->pages = old;
}

bool sf_stage_set(struct sf_stage *stage, const struct sf_snapshot *snapshot,
                  struct sf_guest_process *host, struct sf_error *error)
{
    if (!ensure_host(stage, host, error))
        return false;
    write_memory(stage, &snapshot->thread);
    add_pages(stage, stage->library_blocks.items, stage->library_blocks.count);
    if (stage->held.count + stage->pages.count >= SF_MAX_READABLE_RANGES)
        return sf_fail(error, "a snapshot's memory is in too many pieces for an in-process walker");
    write_sample(stage, snapshot);
    open_pages(stage);
    return (sf_list_new_stubs(stage->pack, stage->vm, &stage->announced_stubs, stage->exchange) &&
            !stage->out_of_memory) ||
           sf_fail_no_memory(error);
}

bool sf_stage_is_open(const struct sf_stage *stage, uint64_t address)
{
    for (size_t i = 0; i < stage->open.count; i++)
        if (sf_range_holds(stage->open.items[i], address))
            return true;
    return false;
}

uint64_t sf_stage_method(const struct sf_stage *stage, uint64_t id)
{
    return sf_method_of_id(&stage->ids, id);
}

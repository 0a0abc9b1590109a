/* Nothing shows that the thread really is suspended. It might exit during the walk, so its stack
 * and its JavaThread are never loaded directly. */
#include "walker/live/agent/other_thread.h"

#include "walker/core/base/arch.h"
#include "walker/core/hotspot/threads.h"
#include "walker/live/agent/java_threads.h"

/* The list may be replaced and freed while it is read. */
#define MAX_SEARCHES 4
/* Half of the lines that a walk can hold. */
#define MAX_EXPECTED_STACK ((uint64_t)SF_COPIED_LINES * SF_CACHE_LINE / 2)
#define EXPECTED_PIECE 1024

static bool is_alive(struct sf_walker_slot *slot, uint64_t java_thread)
{
    for (unsigned i = 0; i < MAX_SEARCHES; i++) {
        if (sf_java_thread_is_listed(sf_walker_vm(slot->walker), java_thread))
            return true;
        sf_walk_memory_drop_copies(&slot->memory);
    }
    return false;
}

/* One system call then brings the whole of most stacks. */
static void expect_stack(struct sf_in_process *view, uint64_t sp, uint64_t end)
{
    for (uint64_t at = sp; at < end && at - sp < MAX_EXPECTED_STACK; at += EXPECTED_PIECE)
        view->expect(view, at, end - at < EXPECTED_PIECE ? end - at : EXPECTED_PIECE);
}

enum surefoot_status sf_turn_to_other_thread(struct sf_walker_slot *slot,
                                             const struct sf_wanted_thread *wanted, int32_t *tid)
{
    const struct sf_vm *vm = sf_walker_vm(slot->walker);
    uint64_t address = sf_java_thread_of_env(wanted->env);
    struct sf_java_thread thread;
    if (address && address == slot->thread.java_thread && !wanted->context)
        return SUREFOOT_OK;
    if (!is_alive(slot, address) || !sf_java_thread_read(vm, address, &thread))
        return SUREFOOT_BAD_THREAD;
    if (!sf_os_read_context(&slot->view, (uintptr_t)wanted->context, &slot->thread.registers))
        return SUREFOOT_BAD_CONTEXT;
    uint64_t sp = slot->thread.registers.value[vm->arch->sp];
    if (!sf_range_holds(thread.stack, sp))
        return SUREFOOT_BAD_CONTEXT;

    slot->thread.java_thread = address;
    slot->is_inside_agent = false;
    sf_walk_memory_begin(&slot->memory, (struct sf_range){0}, (struct sf_range){0});
    expect_stack(&slot->memory.in_process, sp, thread.stack.end);
    *tid = (int32_t)thread.tid;
    return SUREFOOT_OK;
}

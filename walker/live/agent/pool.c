#include "walker/live/agent/pool.h"

#include "walker/core/base/arch.h"
#include "walker/core/base/error.h"
#include "walker/core/fast/fast.h"
#include "walker/live/agent/capstone_hooks.h"
#include "walker/live/agent/java_threads.h"
#include "walker/live/lasting_memory.h"
#include "walker/live/registers_here.h"
#include "walker/live/stack_switch.h"

#include <errno.h>
#include <stdatomic.h>

#define FIRST_SLOTS 3
#define BUSY_SLOTS 2
#define SPARE_SLOTS 4
#define UPKEEP_PERIOD_NS (100 * SF_NS_PER_MS)
#define MAX_WAITS_FOR_TASKS 5000
/* Far more than a walk takes: other handlers may interrupt it there. */
#define STACK_SIZE (256U << 10)
#define LIKELY_FOREIGN_STACK 1024

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for adding slots and walkers */
static struct sf_walker_slot *slots[SF_MAX_SLOTS];
static _Atomic unsigned slot_count;
static _Atomic unsigned slots_used; /* the most that were ever needed at once */
static struct sf_vm jvm;
static struct sf_method_cache *methods;
static bool has_read_jvm;
static _Atomic bool is_open;
static struct sf_os_wakeup upkeep_wakeup;
static sigset_t asynchronous_signals;

/* The last one that this thread had, whose caches know its code. */
static SF_HANDLER_LOCAL unsigned usual_slot;

static bool add_slot(struct sf_error *error)
{
    struct sf_walker_slot *slot = sf_os_map(sizeof *slot);
    if (!slot)
        return sf_fail_no_memory(error);
    slot->view = sf_walk_memory_view(&slot->memory);
    slot->own_modules.modules = &slot->modules;
    slot->own_modules.memory = &slot->view;
    sf_libraries_lend(&slot->modules, &slot->own_modules);
    slot->walker = sf_fast_create(&(struct sf_target){SF_HOST_ARCH, slot->view, &slot->modules},
                                  is_open ? &jvm : NULL, &slot->memory.in_process, methods, error);
    if (!slot->walker || !(slot->stack_top = sf_os_map_stack(STACK_SIZE))) {
        sf_walker_destroy(slot->walker);
        sf_os_unmap(slot, sizeof *slot);
        return sf_fail_no_memory(error);
    }
    slots[slot_count] = slot;
    slot_count++;
    return true;
}

bool sf_pool_await_tasks(void)
{
    unsigned waits = 0;
    for (unsigned i = 0; i < slot_count; i++)
        while (slots[i]->is_taken && ++waits < MAX_WAITS_FOR_TASKS)
            sf_os_sleep(SF_NS_PER_MS);
    return waits < MAX_WAITS_FOR_TASKS;
}

static void keep_up(void)
{
    for (unsigned busy_slots = BUSY_SLOTS;;) {
        struct sf_error ignored;
        sf_libraries_update();
        bool can_free = sf_libraries_retire() && sf_pool_await_tasks();
        pthread_mutex_lock(&lock);
        if (can_free)
            sf_libraries_free_retired();
        if (is_open)
            sf_lasting_add_code_cache(&jvm);
        while (is_open && busy_slots < slots_used && busy_slots < slot_count)
            sf_fast_expect_use(slots[busy_slots++]->walker);
        while ((is_open || slots_used > 0) && slot_count < SF_MAX_SLOTS &&
               slot_count < 2 * slots_used + SPARE_SLOTS && add_slot(&ignored))
            continue;
        pthread_mutex_unlock(&lock);
        sf_os_wakeup_wait(&upkeep_wakeup, UPKEEP_PERIOD_NS);
    }
}

bool sf_pool_prepare(uint64_t address_in_jvm, struct sf_error *error)
{
    pthread_t keeper;
    sf_capstone_hooks_install();
    sf_os_wakeup_init(&upkeep_wakeup);
    sf_os_fill_asynchronous_signals(&asynchronous_signals);
    if (!sf_libraries_init(address_in_jvm, error))
        return false;
    while (slot_count < FIRST_SLOTS)
        if (!add_slot(error))
            return false;
    return sf_os_start_thread("surefoot", keep_up, &keeper, error);
}

/* Only the keeper frees modules, and it holds the lock for that. */
static bool read_jvm(struct sf_error *error)
{
    struct sf_modules modules;
    sf_libraries_update();
    sf_libraries_lend(&modules, NULL);
    if (!methods && !(methods = sf_method_cache_create()))
        return sf_fail_no_memory(error);
    has_read_jvm =
        sf_vm_init(&jvm, &(struct sf_target){SF_HOST_ARCH, sf_own_memory, &modules}, error);
    jvm.modules = NULL;
    if (has_read_jvm)
        sf_lasting_add_code_cache(&jvm);
    return has_read_jvm;
}

const struct sf_vm *sf_pool_read_jvm(struct sf_error *error)
{
    pthread_mutex_lock(&lock);
    bool is_read = has_read_jvm || read_jvm(error);
    pthread_mutex_unlock(&lock);
    return is_read ? &jvm : NULL;
}

static bool try_slot(unsigned index)
{
    return !atomic_exchange(&slots[index]->is_taken, true);
}

bool sf_pool_open(struct sf_error *error)
{
    if (!sf_pool_read_jvm(error))
        return false;
    pthread_mutex_lock(&lock);
    for (unsigned i = 0; !is_open && i < slot_count; i++) {
        if (i < BUSY_SLOTS)
            sf_fast_expect_use(slots[i]->walker);
        while (!try_slot(i))
            sf_os_sleep(SF_NS_PER_MS);
        sf_fast_meet_jvm(slots[i]->walker, &jvm, methods);
        slots[i]->is_taken = false;
    }
    is_open = true;
    pthread_mutex_unlock(&lock);
    sf_os_wakeup_signal(&upkeep_wakeup);
    return true;
}

struct sf_method_cache *sf_pool_methods(void)
{
    return methods;
}

const struct sf_vm *sf_pool_vm(void)
{
    return is_open ? &jvm : NULL;
}

SF_RARE static struct sf_walker_slot *find_other_slot(unsigned count)
{
    int saved_errno = errno;
    unsigned index = 0;
    while (index < count && !try_slot(index))
        index++;
    if (index >= slots_used && index < SF_MAX_SLOTS) {
        slots_used = index + 1;
        sf_os_wakeup_signal(&upkeep_wakeup);
    }
    errno = saved_errno;
    if (index == count)
        return NULL;
    usual_slot = index;
    return slots[index];
}

/* HotSpot's guard pages lie at the far end of a stack, so all is mapped above any address that is.
 */
static struct sf_range readable_stack(struct sf_walker_slot *slot, struct sf_range stack,
                                      uint64_t caller_frame)
{
    if (sf_range_holds(stack, caller_frame))
        return (struct sf_range){caller_frame, stack.end};
    uint64_t sp = slot->thread.registers.value[jvm.arch->sp];
    uint64_t word;
    if (sf_range_holds(stack, sp) && sf_read_word(&slot->view, sp, &word))
        return (struct sf_range){sp, stack.end};
    slot->memory.in_process.expect(&slot->memory.in_process, sp, LIKELY_FOREIGN_STACK);
    return (struct sf_range){0};
}

/* `taken` lies on the caller's stack. */
SF_USUAL static void run_task(void *taken)
{
    /* Asking the C library where errno is would touch another page of code in each walk. */
    static SF_HANDLER_LOCAL int *error_number;
    if (!error_number)
        error_number = &errno;
    int saved_errno = *error_number;
    struct sf_walker_slot *slot = *(struct sf_walker_slot **)taken;
    sf_libraries_lend(&slot->modules, &slot->own_modules);
    if (slot->context)
        sf_registers_from_context(slot->context, &slot->thread.registers);
    slot->thread.java_thread = 0;
    if (is_open) {
        const struct sf_current_thread *current = sf_current_thread(&jvm);
        slot->thread.java_thread = current->java_thread.start;
        sf_walk_memory_begin(&slot->memory, readable_stack(slot, current->stack, (uintptr_t)taken),
                             current->java_thread);
    }
    slot->task(slot, slot->argument);
    sf_walk_memory_end(&slot->memory);
    if (sf_libraries_are_doubted(&slot->modules, &slot->own_modules))
        sf_os_wakeup_signal(&upkeep_wakeup);
    *error_number = saved_errno;
}

/* The kernel tells by sp whether a handler is on the thread's alternate stack. Once we have left
 * that, it would put the next signal's frame on top of our caller's. */
SF_RARE static void run_task_undisturbed(struct sf_walker_slot *slot)
{
    pthread_sigmask(SIG_BLOCK, &asynchronous_signals, &slot->saved_signals);
    if (!slot->context)
        sf_registers_here(&slot->thread.registers);
    sf_call_on_stack(&slot, run_task, slot->stack_top);
    pthread_sigmask(SIG_SETMASK, &slot->saved_signals, NULL);
}

SF_USUAL bool sf_pool_run(const ucontext_t *context, sf_walker_slot_task *task, void *argument)
{
    unsigned count = slot_count;
    unsigned usual = usual_slot;
    if (count == 0)
        return false;
    struct sf_walker_slot *slot = try_slot(usual) ? slots[usual] : find_other_slot(count);
    if (!slot)
        return false;
    slot->task = task;
    slot->argument = argument;
    slot->context = context;
    slot->is_inside_agent = !context;
    if (context && !context->uc_stack.ss_size)
        sf_call_on_stack(&slot, run_task, slot->stack_top);
    else
        run_task_undisturbed(slot);
    atomic_store_explicit(&slot->is_taken, false, memory_order_release);
    return true;
}

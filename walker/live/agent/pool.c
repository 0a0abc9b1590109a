#include "walker/live/agent/pool.h"

#include "walker/core/base/arch.h"
#include "walker/core/base/error.h"
#include "walker/core/fast/fast.h"
#include "walker/live/agent/capstone_hooks.h"
#include "walker/live/agent/java_threads.h"
#include "walker/live/lasting_memory.h"
#include "walker/live/stack_switch.h"

#include <errno.h>
#include <stdatomic.h>

/* A thread that is preempted in its handler keeps its seat, so the need is not known beforehand. */
#define MAX_SEATS 64
#define FIRST_SEATS 3
#define BUSY_SEATS 2
#define SPARE_SEATS 4
#define UPKEEP_PERIOD_NS (100 * SF_NS_PER_MS)
#define MAX_WAITS_FOR_TASKS 5000
/* Far more than a walk takes: other handlers may interrupt it there. */
#define STACK_SIZE (256U << 10)
#define LIKELY_FOREIGN_STACK 1024

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for adding seats and walkers */
static struct sf_seat *seats[MAX_SEATS];
static _Atomic unsigned seat_count;
static _Atomic unsigned seats_used; /* the most that were ever needed at once */
static _Atomic bool is_converted;
static struct sf_vm jvm;
static struct sf_method_cache *methods;
static bool has_read_jvm;
static _Atomic bool is_open;
static struct sf_os_bell upkeep_bell;
static sigset_t asynchronous_signals;

/* The last one that this thread had, whose caches know its code. */
static SF_HANDLER_LOCAL unsigned usual_seat;

struct sf_seat *sf_seat_create(void)
{
    struct sf_seat *seat = sf_os_map(sizeof *seat);
    if (seat)
        seat->view = sf_walk_memory_view(&seat->memory);
    return seat;
}

void sf_seat_destroy(struct sf_seat *seat)
{
    sf_walker_destroy(seat->walker);
    sf_os_unmap(seat, sizeof *seat);
}

static bool add_walker(struct sf_seat *seat, bool is_spare, struct sf_error *error)
{
    const struct sf_target target = {SF_HOST_ARCH, seat->view, &seat->modules};
    if (!seat->walker)
        seat->walker = sf_fast_create(&target, &jvm, &seat->memory.in_process, methods, error);
    if (seat->walker && !is_spare)
        sf_fast_expect_use(seat->walker);
    return seat->walker;
}

static bool add_seat(struct sf_error *error)
{
    struct sf_seat *seat = sf_seat_create();
    if (!seat)
        return sf_fail_no_memory(error);
    if ((is_open && !add_walker(seat, true, error)) ||
        !(seat->stack_top = sf_os_map_stack(STACK_SIZE))) {
        sf_seat_destroy(seat);
        return sf_fail_no_memory(error);
    }
    seats[seat_count] = seat;
    seat_count++;
    return true;
}

bool sf_pool_await_tasks(void)
{
    unsigned waits = 0;
    for (unsigned i = 0; i < seat_count; i++)
        while (seats[i]->is_taken && ++waits < MAX_WAITS_FOR_TASKS)
            sf_os_sleep(SF_NS_PER_MS);
    return waits < MAX_WAITS_FOR_TASKS;
}

static void keep_up(void)
{
    for (unsigned busy_seats = BUSY_SEATS;;) {
        struct sf_error ignored;
        bool can_free = is_converted && sf_libraries_update() && sf_pool_await_tasks();
        pthread_mutex_lock(&lock);
        if (can_free)
            sf_libraries_free_superseded();
        if (is_open)
            sf_lasting_add_code_cache(&jvm);
        while (is_open && busy_seats < seats_used && busy_seats < seat_count)
            sf_fast_expect_use(seats[busy_seats++]->walker);
        while ((is_open || seats_used > 0) && seat_count < MAX_SEATS &&
               seat_count < 2 * seats_used + SPARE_SEATS && add_seat(&ignored))
            continue;
        pthread_mutex_unlock(&lock);
        sf_os_bell_wait(&upkeep_bell, UPKEEP_PERIOD_NS);
    }
}

static void convert_first(void)
{
    (void)sf_libraries_update();
    is_converted = true;
    sf_os_trim_heap(); /* libdw has freed megabytes in small blocks */
}

bool sf_pool_prepare(uint64_t address_in_jvm, struct sf_error *error)
{
    pthread_t keeper, converter;
    sf_capstone_hooks_install();
    sf_os_bell_init(&upkeep_bell);
    sf_os_fill_asynchronous_signals(&asynchronous_signals);
    if (!sf_libraries_init(address_in_jvm, error))
        return false;
    while (seat_count < FIRST_SEATS)
        if (!add_seat(error))
            return false;
    if (!sf_os_start_thread("surefoot", keep_up, &keeper, error) ||
        !sf_os_start_thread("surefoot-unwind", convert_first, &converter, error))
        return false;
    pthread_detach(converter);
    return true;
}

/* Only the keeper frees modules, and it holds the lock for that. */
static bool read_jvm(struct sf_error *error)
{
    const struct sf_modules *modules = &sf_libraries()->modules;
    if (!methods && !(methods = sf_method_cache_create()))
        return sf_fail_no_memory(error);
    has_read_jvm =
        sf_vm_init(&jvm, &(struct sf_target){SF_HOST_ARCH, sf_own_memory, modules}, error);
    jvm.modules = NULL;
    if (has_read_jvm)
        sf_lasting_add_code_cache(&jvm);
    return has_read_jvm;
}

bool sf_pool_open(struct sf_error *error)
{
    pthread_mutex_lock(&lock);
    bool has_walkers = has_read_jvm || read_jvm(error);
    for (unsigned i = 0; has_walkers && i < seat_count; i++)
        has_walkers = add_walker(seats[i], i >= BUSY_SEATS, error);
    is_open = has_walkers;
    pthread_mutex_unlock(&lock);
    sf_os_bell_ring(&upkeep_bell);
    return has_walkers;
}

struct sf_method_cache *sf_pool_methods(void)
{
    return methods;
}

bool sf_pool_is_converted(void)
{
    return is_converted;
}

const struct sf_vm *sf_pool_vm(void)
{
    return is_open ? &jvm : NULL;
}

static bool try_seat(unsigned index)
{
    return !atomic_exchange(&seats[index]->is_taken, true);
}

SF_RARE static struct sf_seat *find_other_seat(unsigned count)
{
    int saved_errno = errno;
    unsigned index = 0;
    while (index < count && !try_seat(index))
        index++;
    if (index >= seats_used && index < MAX_SEATS) {
        seats_used = index + 1;
        sf_os_bell_ring(&upkeep_bell);
    }
    errno = saved_errno;
    if (index == count)
        return NULL;
    usual_seat = index;
    return seats[index];
}

/* HotSpot's guard pages lie at the far end of a stack, so all is mapped above any address that is.
 */
static struct sf_range readable_stack(struct sf_seat *seat, struct sf_range stack,
                                      uint64_t caller_frame)
{
    if (sf_range_holds(stack, caller_frame))
        return (struct sf_range){caller_frame, stack.end};
    uint64_t sp = seat->thread.registers.value[jvm.arch->sp];
    uint64_t word;
    if (sf_range_holds(stack, sp) && sf_read_word(&seat->view, sp, &word))
        return (struct sf_range){sp, stack.end};
    seat->memory.in_process.expect(&seat->memory.in_process, sp, LIKELY_FOREIGN_STACK);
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
    struct sf_seat *seat = *(struct sf_seat **)taken;
    seat->libraries = sf_libraries();
    seat->modules = seat->libraries->modules;
    sf_registers_from_context(seat->context, &seat->thread.registers);
    seat->thread.java_thread = 0;
    if (is_open) {
        const struct sf_current_thread *current = sf_current_thread(&jvm);
        seat->thread.java_thread = current->java_thread.start;
        sf_walk_memory_begin(&seat->memory, readable_stack(seat, current->stack, (uintptr_t)taken),
                             current->java_thread);
    }
    seat->task(seat, seat->argument);
    sf_walk_memory_end(&seat->memory);
    *error_number = saved_errno;
}

/* The kernel tells by sp whether a handler is on the thread's alternate stack. Once we have left
 * that, it would put the next signal's frame on top of our caller's. */
SF_RARE static void run_task_undisturbed(struct sf_seat *seat)
{
    pthread_sigmask(SIG_BLOCK, &asynchronous_signals, &seat->saved_signals);
    if (!seat->context) {
        seat->context = &seat->own_context;
        getcontext(&seat->own_context);
    }
    sf_call_on_stack(&seat, run_task, seat->stack_top);
    pthread_sigmask(SIG_SETMASK, &seat->saved_signals, NULL);
}

SF_USUAL bool sf_pool_run(const ucontext_t *context, sf_seat_task *task, void *argument)
{
    unsigned count = seat_count;
    unsigned usual = usual_seat;
    if (count == 0)
        return false;
    struct sf_seat *seat = try_seat(usual) ? seats[usual] : find_other_seat(count);
    if (!seat)
        return false;
    seat->task = task;
    seat->argument = argument;
    seat->context = context;
    seat->is_inside_agent = !context;
    if (context && !context->uc_stack.ss_size)
        sf_call_on_stack(&seat, run_task, seat->stack_top);
    else
        run_task_undisturbed(seat);
    atomic_store_explicit(&seat->is_taken, false, memory_order_release);
    return true;
}

void sf_pool_report_unknown_code(void)
{
    sf_os_bell_ring(&upkeep_bell);
}

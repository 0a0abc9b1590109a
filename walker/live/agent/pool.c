#include "live/agent/pool.h"

#include "core/hotspot/vm.h"
#include "core/support/error.h"
#include "core/walk/arch.h"
#include "core/walk/inspect.h"
#include "live/agent/capstone_hooks.h"
#include "live/own_memory.h"

#include <errno.h>
#include <stdatomic.h>

/* A thread that is preempted in its handler keeps its seat, so the need is not known beforehand. */
#define MAX_SEATS 64
#define FIRST_SEATS 3
#define BUSY_SEATS 2
#define SPARE_SEATS 4
#define UPKEEP_PERIOD_NS (100 * SF_NS_PER_MS)

static struct sf_seat *seats[MAX_SEATS];
static _Atomic unsigned seat_count;
static _Atomic unsigned seats_used; /* the most that were ever needed at once */
static _Atomic bool is_converted;
static struct sf_memory memory;
static struct sf_os_bell upkeep_bell;

/* The last one that this thread had, whose caches know its code. */
static SF_HANDLER_LOCAL unsigned usual_seat;

struct sf_seat *sf_seat_create(struct sf_memory view, bool is_spare, struct sf_error *error)
{
    struct sf_seat *seat = sf_os_map(sizeof *seat);
    if (!seat) {
        sf_fail_no_memory(error);
        return NULL;
    }
    seat->modules = sf_libraries()->modules;
    const struct sf_target target = {SF_HOST_ARCH, view, &seat->modules};
    seat->walker = seats[0] ? sf_walker_create_twin(seats[0]->walker, &target, is_spare, error)
                            : sf_walker_create(&target, error);
    if (seat->walker)
        return seat;
    sf_seat_destroy(seat);
    return NULL;
}

void sf_seat_destroy(struct sf_seat *seat)
{
    sf_walker_destroy(seat->walker);
    sf_os_unmap(seat, sizeof *seat);
}

static bool add_seat(struct sf_error *error)
{
    struct sf_seat *seat = sf_seat_create(memory, true, error);
    if (seat) {
        seats[seat_count] = seat;
        seat_count++;
    }
    return seat;
}

/* Whether every walk that was under way has ended. */
static bool walks_have_ended(void)
{
    for (unsigned i = 0; i < seat_count; i++)
        if (seats[i]->is_taken)
            return false;
    return true;
}

static void *keep_up(void *unused)
{
    for (unsigned busy_seats = BUSY_SEATS;;) {
        struct sf_error ignored;
        while (busy_seats < seats_used && busy_seats < seat_count)
            sf_walker_expect_use(seats[busy_seats++]->walker);
        if (is_converted && sf_libraries_update() && walks_have_ended())
            sf_libraries_free_superseded();
        while (seat_count > 0 && seat_count < MAX_SEATS &&
               seat_count < 2 * seats_used + SPARE_SEATS && add_seat(&ignored))
            continue;
        sf_os_bell_wait(&upkeep_bell, UPKEEP_PERIOD_NS);
    }
    return unused;
}

static void *convert_first(void *unused)
{
    (void)sf_libraries_update();
    is_converted = true;
    sf_os_trim_heap(); /* libdw has freed megabytes in small blocks */
    return unused;
}

bool sf_pool_prepare(struct sf_error *error)
{
    pthread_t keeper, converter;
    sf_capstone_hooks_install();
    sf_os_bell_init(&upkeep_bell);
    if (!sf_libraries_init(error) || !sf_os_start_thread("surefoot", keep_up, &keeper, error) ||
        !sf_os_start_thread("surefoot-unwind", convert_first, &converter, error))
        return false;
    pthread_detach(converter);
    return true;
}

bool sf_pool_open(struct sf_error *error)
{
    if (!sf_own_memory_open(&memory, error))
        return false;
    unsigned count = 0;
    while (count < FIRST_SEATS &&
           (seats[count] = sf_seat_create(memory, count >= BUSY_SEATS, error)))
        count++;
    seat_count = count;
    if (count == 0)
        return false;
    sf_os_bell_ring(&upkeep_bell);
    return true;
}

bool sf_pool_is_converted(void)
{
    return is_converted;
}

const struct sf_vm *sf_pool_vm(void)
{
    return seat_count > 0 ? sf_walker_vm(seats[0]->walker) : NULL;
}

static bool try_seat(unsigned index)
{
    return !atomic_exchange(&seats[index]->is_taken, true);
}

SF_RARE static struct sf_seat *find_other_seat(unsigned count)
{
    unsigned index = 0;
    while (index < count && !try_seat(index))
        index++;
    if (index >= seats_used && index < MAX_SEATS) {
        seats_used = index + 1;
        sf_os_bell_ring(&upkeep_bell);
    }
    if (index == count)
        return NULL;
    usual_seat = index;
    return seats[index];
}

SF_USUAL struct sf_seat *sf_pool_take(const ucontext_t *context)
{
    int saved_errno = errno;
    unsigned count = seat_count;
    unsigned usual = usual_seat;
    if (count == 0)
        return NULL;
    struct sf_seat *seat = try_seat(usual) ? seats[usual] : find_other_seat(count);
    if (!seat) {
        errno = saved_errno;
        return NULL;
    }
    seat->saved_errno = saved_errno;
    seat->libraries = sf_libraries();
    seat->modules = seat->libraries->modules;
    seat->has_unblocked_faults = sf_os_unblock_faults(context, &seat->saved_signals);
    return seat;
}

SF_USUAL void sf_pool_give_back(struct sf_seat *seat)
{
    if (seat->has_unblocked_faults)
        sf_os_restore_signals(&seat->saved_signals);
    errno = seat->saved_errno;
    atomic_store_explicit(&seat->is_taken, false, memory_order_release);
}

void sf_pool_report_unknown_code(void)
{
    sf_os_bell_ring(&upkeep_bell);
}

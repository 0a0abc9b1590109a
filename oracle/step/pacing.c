#include "oracle/step/pacing.h"

#include "oracle/link/recorder_link.h"
#include "oracle/step/grading.h"

#include <semaphore.h>
#include <stdatomic.h>

#define MAX_SLOWDOWN 4
#define FEW_NEW_PCS 16
#define REST_PER_STEP_US 3

static sem_t wakeups;
static _Atomic bool vm_is_ending;
static _Atomic uint32_t slowdown = 1;
static _Atomic uint64_t rest_us; /* extra free running, to make up for the time spent stepping */

void sf_pacing_init(void)
{
    sem_init(&wakeups, 0, 0);
}

bool sf_pacing_wait(const struct timespec *deadline)
{
    return sem_clockwait(&wakeups, CLOCK_MONOTONIC, deadline) == 0;
}

uint64_t sf_pacing_take_pause_us(void)
{
    return (uint64_t)sf_link_options()->interval_us * slowdown + atomic_exchange(&rest_us, 0);
}

void sf_pacing_note_vm_death(void)
{
    vm_is_ending = true;
}

bool sf_pacing_vm_is_ending(void)
{
    return vm_is_ending;
}

void sf_pacing_wake(void)
{
    sem_post(&wakeups);
}

/* While bursts find little that is new, the program gets longer to reach other code. */
void sf_pacing_note_burst(uint32_t steps, uint32_t new_pcs)
{
    rest_us += (uint64_t)steps * REST_PER_STEP_US;
    uint32_t now = slowdown;
    if (new_pcs >= FEW_NEW_PCS)
        slowdown = now / 2 + 1;
    else if (now < MAX_SLOWDOWN)
        slowdown = now + 1;
}

bool sf_pacing_should_stop(void)
{
    const struct sf_probe_options *options = sf_link_options();
    bool counts_steps = options->limit && !options->recording;
    return vm_is_ending || (counts_steps && sf_graded_steps() >= options->limit);
}

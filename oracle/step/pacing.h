/* What the stepped threads tell the controller thread: when to wake up, how long to let the program
 * run between bursts, and when to stop. */
#ifndef SF_ORACLE_STEP_PACING_H
#define SF_ORACLE_STEP_PACING_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

void sf_pacing_init(void);

/* Blocks until sf_pacing_wake(). False at the deadline, which is on CLOCK_MONOTONIC. */
bool sf_pacing_wait(const struct timespec *deadline);

/* The CPU time for which the program is to run freely before the next burst. */
uint64_t sf_pacing_take_pause_us(void);

void sf_pacing_note_vm_death(void);
bool sf_pacing_vm_is_ending(void);

/* The rest is safe in a signal handler. */
void sf_pacing_wake(void);
void sf_pacing_note_burst(uint32_t steps, uint32_t new_pcs);

/* Whether the limit on steps has been reached, or the JVM is ending. */
bool sf_pacing_should_stop(void);

#endif

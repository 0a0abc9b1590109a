/* The stepping oracle's own thread, which chooses when bursts begin and fetches their traces. */
#ifndef SF_STEP_CONTROLLER_H
#define SF_STEP_CONTROLLER_H

#include "surefoot.h"

/* Call in Agent_OnLoad, after the probe has taken its JVMTI environment. Stepping begins at VMInit,
 * and a failure then goes to `error`, which must last. */
bool sf_step_start(struct sf_error *error);

/* The rest is safe in a signal handler. */
void sf_controller_wake(void);
void sf_controller_note_burst(uint32_t steps, uint32_t new_pcs);

/* Whether the limit on steps has been reached, or the JVM is ending. */
bool sf_controller_has_enough(void);

#endif

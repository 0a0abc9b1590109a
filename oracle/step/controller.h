/* The stepping oracle's own thread, which chooses when bursts begin and fetches their traces. */
#ifndef SF_ORACLE_STEP_CONTROLLER_H
#define SF_ORACLE_STEP_CONTROLLER_H

#include "surefoot.h"

/* Call in Agent_OnLoad, after the probe has taken its JVMTI environment. Stepping begins at VMInit,
 * and a failure then goes to `error`, which must last. */
bool sf_step_start(struct sf_error *error);

#endif

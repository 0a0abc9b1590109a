/* The signal handlers that drive bursts. */
#ifndef SF_ORACLE_STEP_SIGNALS_H
#define SF_ORACLE_STEP_SIGNALS_H

#include "oracle/step/thread.h"

/* Call after the JVM has installed its own handlers. */
bool sf_signals_install(struct sf_error *error);

/* Makes a thread that has been seeded begin its burst. */
void sf_signal_begin(const struct sf_stepped_thread *thread);

#endif

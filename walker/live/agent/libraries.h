/* The process's libraries, converted to unwind rules outside the signal handler. */
#ifndef SF_AGENT_LIBRARIES_H
#define SF_AGENT_LIBRARIES_H

#include "surefoot.h"

/* Finds the libraries, which is quick, and converts none. */
bool sf_libraries_init(struct sf_error *error);

/* Converts those that are new. Returns whether that has left a superseded list behind, which
 * sf_libraries_free_superseded() frees once no walk can be using it. */
bool sf_libraries_update(void);
void sf_libraries_free_superseded(void);

/* Whether the first conversion is over. */
bool sf_libraries_are_converted(void);

/* Signal-safe. */
const struct sf_modules *sf_libraries(void);

/* Signal-safe. Ends the trace before its first frame in a library that has been unloaded since the
 * last update, because other code may have taken its place. */
void sf_libraries_vouch_for(const struct sf_modules *modules, struct sf_trace *trace);

#endif

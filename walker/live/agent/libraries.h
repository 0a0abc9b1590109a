/* The process's libraries, converted to unwind rules outside the signal handler. */
#ifndef SF_AGENT_LIBRARIES_H
#define SF_AGENT_LIBRARIES_H

#include "core/walk/modules.h"

/* The libraries at one moment. It never changes. */
struct sf_libraries {
    struct sf_libraries *older;
    struct sf_modules modules;
    uint64_t identities[]; /* of each module */
};

/* Finds the libraries, which is quick, and converts none. */
bool sf_libraries_init(struct sf_error *error);

/* Converts those that are new. Returns whether that has left a superseded list behind, which
 * sf_libraries_free_superseded() frees once no walk can be using it. */
bool sf_libraries_update(void);
void sf_libraries_free_superseded(void);

/* Whether the long first conversion is behind, so that an update takes little time. */
bool sf_libraries_have_rules(void);

/* Signal-safe. */
const struct sf_libraries *sf_libraries(void);

/* Signal-safe. Ends the trace before its first frame in a library that has been unloaded since the
 * last update, because other code may have taken its place. */
void sf_libraries_vouch_for(const struct sf_libraries *libraries, struct sf_trace *trace);

#endif

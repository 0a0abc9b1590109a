/* The process's libraries, converted to unwind rules outside the signal handler. */
#ifndef SF_AGENT_LIBRARIES_H
#define SF_AGENT_LIBRARIES_H

#include "walker/core/base/modules.h"

/* The libraries at one moment. It never changes. */
struct sf_libraries {
    struct sf_libraries *older;
    struct sf_modules modules;
    bool has_rules;        /* false until the first conversion is over */
    uint64_t identities[]; /* of each module */
};

/* Finds the libraries, which is quick, and converts none. */
bool sf_libraries_init(uint64_t address_in_jvm, struct sf_error *error);

/* Converts those that are new. Returns whether that has left a superseded list behind, which
 * sf_libraries_free_superseded() frees once no walk can be using it. */
bool sf_libraries_update(void);
void sf_libraries_free_superseded(void);

/* Whether the long first conversion is behind, so that an update takes little time. */
bool sf_libraries_have_rules(void);

/* Signal-safe. */
const struct sf_libraries *sf_libraries(void);

/* Whether the library at this address can never be unloaded. */
bool sf_library_is_permanent(uint64_t address);

/* Whether any has been unloaded since sf_libraries_init(). */
bool sf_libraries_were_unloaded(void);

#define SF_MAX_LOADED_MODULES 4096

/* Signal-safe. The first library of the trace that has been unloaded since the last update, or
 * NULL. Other code may have taken its place, so the frames from there on may be false. `modules`
 * are the ones that the walk was given. */
const struct sf_module *sf_libraries_find_unloaded(const struct sf_libraries *libraries,
                                                   const struct sf_modules *modules,
                                                   const struct sf_memory *memory,
                                                   const struct sf_trace *trace);

#endif

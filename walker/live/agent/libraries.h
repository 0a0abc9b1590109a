/* The process's libraries. Walks read their unwind tables where they are loaded, so a library needs
 * no preparing. Only its symbols are read outside the signal handler. */
#ifndef SF_AGENT_LIBRARIES_H
#define SF_AGENT_LIBRARIES_H

#include "walker/core/base/modules.h"

/* Lists the libraries, which is quick, and reads no symbols. */
bool sf_libraries_init(uint64_t address_in_jvm, struct sf_error *error);

/* Lists them again if they have changed, and reads the symbols that are missing. */
void sf_libraries_update(void);

/* Sets aside what updates have replaced, and returns whether there is any. The next function frees
 * that, once every walk that was under way in between has ended. For one thread. */
bool sf_libraries_retire(void);
void sf_libraries_free_retired(void);

#define SF_MAX_LOADED_MODULES 4096
#define SF_MAX_DISCOVERIES 8

/* Room for one walker's own list, for when it meets a library that has come or gone since the last
 * update. Set the first two members. */
struct sf_own_modules {
    struct sf_modules *modules;
    const struct sf_memory *memory;
    unsigned attempts;
    bool has_dropped; /* a module, which the walk may have used */
    char names[SF_MAX_DISCOVERIES][256];
    struct sf_module items[SF_MAX_LOADED_MODULES];
};

/* Signal-safe. Sets `modules` to the latest list. With `own`, whose they must be, walks add the
 * libraries that they meet. */
void sf_libraries_lend(struct sf_modules *modules, struct sf_own_modules *own);

/* Whether a walk has doubted that list, so that an update is due. */
static inline bool sf_libraries_are_doubted(const struct sf_modules *modules,
                                            const struct sf_own_modules *own)
{
    return modules->items == own->items;
}

/* Signal-safe. Drops the first library of the trace that has been unloaded. Returns whether this or
 * the walk has dropped one: the trace may then be false, since that library's sites were cached. */
bool sf_libraries_drop_unloaded(const struct sf_modules *modules, const struct sf_memory *memory,
                                const struct sf_trace *trace);

#endif

/* The reference walker: what it keeps between walks, and the functions that do its work. */
#ifndef SF_CORE_WALKER_H
#define SF_CORE_WALKER_H

#include "walker/core/analysis/paths.h"
#include "walker/core/hotspot/chunks.h"
#include "walker/core/hotspot/method.h"
#include "walker/core/site/site.h"
#include "walker/core/walk/java_frames.h"

/* Another walker may embed this one and replace these, as long as the results stay the same. */
struct sf_walker_functions {
    void (*walk)(struct sf_walker *walker, const struct sf_thread *thread, bool is_java_only,
                 struct sf_trace *trace);
    void (*walk_java_frames)(struct sf_walker *walker, const struct sf_thread *thread,
                             struct sf_trace *scratch, struct sf_java_frames *java);
    /* The site and its scopes last until the next call. */
    const struct sf_site *(*find_site)(struct sf_walker *walker, uint64_t pc, bool interrupted,
                                       enum sf_end *failure);
    /* False if it is no Method. `id` may be NULL; else it gets the jmethodID, or 0. */
    bool (*find_method)(struct sf_walker *walker, uint64_t address, struct sf_method *method,
                        uint64_t *id);
    void (*forget)(struct sf_walker *walker);
    void (*free)(struct sf_walker *walker);
};

extern const struct sf_walker_functions sf_reference_functions;

struct sf_walker {
    const struct sf_walker_functions *functions;
    struct sf_vm vm;
    bool owns_tables; /* of `vm` */

    /* Looked up at the first virtual thread, and constant from then on. */
    struct sf_chunk_layout chunk_layout;
    int32_t continuation_entry_offset; /* in the thread */
    uint64_t continuation_return_pc;   /* in enterSpecial */

    struct sf_site site; /* the last one */
    struct sf_site_analyser analyser;
    struct sf_flow flow;
    char text[4 * SF_SYMBOL_SIZE]; /* of the last description */
};

/* Sets up a zeroed walker. If that fails or it is NULL, frees it and returns NULL. It borrows the
 * JVM's tables from `vm`; with none, it walks native frames alone. */
struct sf_walker *sf_walker_init(struct sf_walker *walker,
                                 const struct sf_walker_functions *functions,
                                 const struct sf_target *target, const struct sf_vm *vm,
                                 struct sf_error *error);

/* Reads the JVM's tables into the walker. On failure it destroys the walker and returns NULL. */
struct sf_walker *sf_walker_read_jvm(struct sf_walker *walker, const struct sf_target *target,
                                     struct sf_error *error);

static inline const struct sf_site *sf_walker_site(struct sf_walker *walker, uint64_t pc,
                                                   bool interrupted, enum sf_end *failure)
{
    return walker->functions->find_site(walker, pc & walker->vm.arch->address_mask, interrupted,
                                        failure);
}

#endif

/* Holds each of the accelerated walker's routes to the reference, field by field. */
#ifndef SF_ORACLE_JUDGE_FAST_PATH_H
#define SF_ORACLE_JUDGE_FAST_PATH_H

#include "surefoot.h"

struct sf_fast_path;
struct sf_in_process;

struct sf_comparison {
    /* False if a running JVM changed meanwhile, so that the reference gave two answers. */
    bool is_made;
    const char *difference; /* the first one, or NULL. It lasts until the next walk */
};

/* Makes two more walkers for the target of `fast`, which must outlive them: the reference, and one
 * whose caches only the drop-in's route fills, as in the agent. `in_process` is for that one, and
 * may be NULL. Traces may have up to `capacity` frames. */
struct sf_fast_path *sf_fast_path_create(struct sf_walker *fast, struct sf_in_process *in_process,
                                         size_t capacity, struct sf_error *error);
void sf_fast_path_destroy(struct sf_fast_path *comparer);

/* Before many walks: Capstone then sees the same bytes at the same address only once. The reference
 * still analyses the code anew in each walk. */
void sf_fast_path_expect_use(struct sf_fast_path *comparer);

/* Fills `trace` by sf_walk() with the fast walker, and compares that and the other routes: its
 * pruning, sf_walk_java(), and the drop-in's at two depths. Safe in a signal handler. */
struct sf_comparison sf_fast_path_walk(struct sf_fast_path *comparer,
                                       const struct sf_thread *thread, struct sf_trace *trace);

#endif

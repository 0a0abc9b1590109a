/* Holds each of the accelerated walker's routes to the reference, field by field. */
#ifndef SF_ORACLE_JUDGE_FAST_PATH_H
#define SF_ORACLE_JUDGE_FAST_PATH_H

#include "surefoot.h"

struct sf_fast_path;

/* Makes a reference walker for the same target. `fast` must outlive it. Traces may have up to
 * `capacity` frames. */
struct sf_fast_path *sf_fast_path_create(struct sf_walker *fast, size_t capacity,
                                         struct sf_error *error);
void sf_fast_path_destroy(struct sf_fast_path *comparer);

/* Has both walkers forget what they have learnt. */
void sf_fast_path_forget(struct sf_fast_path *comparer);

/* `walked` is what sf_walk() has just given with the fast walker. This takes its other routes too:
 * sf_walk_java(), and the drop-in's at two depths. Returns NULL, or the first difference as text
 * that lasts until the next call. It allocates nothing. */
const char *sf_fast_path_compare(struct sf_fast_path *comparer, const struct sf_thread *thread,
                                 const struct sf_trace *walked);

#endif

/* The classes whose static initialisers are under way. */
#ifndef SF_REPLAY_DIAGNOSE_HANGS_CLASS_INIT_H
#define SF_REPLAY_DIAGNOSE_HANGS_CLASS_INIT_H

#include "replay/diagnose/hangs/graph.h"

/* The initialisation with this lock, or NULL. A lock is an object or, where classes have a native
 * Monitor, a futex in that. `index` starts as zeros, and is filled on first use. */
struct sf_resource *sf_initialization_with_lock(struct sf_graph *graph, struct sf_index *index,
                                                const struct sf_party *waiter, uint64_t lock);

#endif

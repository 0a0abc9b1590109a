/* The classes whose static initialisers are under way. */
#ifndef SF_REPLAY_DIAGNOSE_HANGS_CLASS_INIT_H
#define SF_REPLAY_DIAGNOSE_HANGS_CLASS_INIT_H

#include "replay/diagnose/hangs/graph.h"

/* Zero-initialise an index to start. It is filled on first use. */

/* The initialisation whose lock is this object, or NULL. */
struct sf_resource *sf_initialization_with_lock(struct sf_graph *graph, struct sf_index *index,
                                                const struct sf_party *waiter, uint64_t lock);

#endif

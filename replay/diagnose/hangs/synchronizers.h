/* The locks of java.util.concurrent, from the object on which a thread is parked. */
#ifndef SF_REPLAY_DIAGNOSE_HANGS_SYNCHRONIZERS_H
#define SF_REPLAY_DIAGNOSE_HANGS_SYNCHRONIZERS_H

#include "replay/diagnose/hangs/graph.h"

struct sf_read_hold {
    uint64_t read_holds; /* the lock's ThreadLocal */
    uint64_t thread;
};

/* Set `graph`, and zero the rest. */
struct sf_synchronizers {
    struct sf_graph *graph;
    /* Each thread's holds of read locks, sorted by the lock's ThreadLocal. Filled on first use. */
    SF_ARRAY(struct sf_read_hold) read_holds;
    struct sf_map first_hold; /* from a ThreadLocal to an index */
    bool has_read_holds;
};

void sf_synchronizers_deinit(struct sf_synchronizers *synchronizers);

/* The lock that `blocker` is, if any thread holds it; or NULL. */
struct sf_resource *sf_held_synchronizer(struct sf_synchronizers *synchronizers, uint64_t blocker);

#endif

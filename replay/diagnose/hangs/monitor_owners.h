/* Who owns an ObjectMonitor. A monitor with a waiter is always inflated, so this needs no mark
 * word, bias or table of monitors. */
#ifndef SF_REPLAY_DIAGNOSE_HANGS_MONITOR_OWNERS_H
#define SF_REPLAY_DIAGNOSE_HANGS_MONITOR_OWNERS_H

#include "replay/diagnose/hangs/graph.h"

struct sf_stack_owner {
    struct sf_range stack;
    struct sf_party *party;
};

/* Set `graph`, and zero the rest. Each table is filled on first use. */
struct sf_monitor_owners {
    struct sf_graph *graph;
    SF_ARRAY(struct sf_stack_owner) by_stack;
    struct sf_map thread_by_id;     /* to a java.lang.Thread */
    struct sf_map thread_by_locked; /* likewise, from an object on a LockStack */
    bool has_lock_stacks;
};

void sf_monitor_owners_deinit(struct sf_monitor_owners *owners);

struct sf_object sf_monitor_object(struct sf_inspector *inspector, uint64_t monitor);

/* NULL if the monitor is changing hands, or its owner cannot be found. */
struct sf_party *sf_monitor_owner(struct sf_monitor_owners *owners, uint64_t monitor);

#endif

/* The steps of a diagnosis, in their order. */
#ifndef SF_REPLAY_DIAGNOSE_HANGS_STEPS_H
#define SF_REPLAY_DIAGNOSE_HANGS_STEPS_H

#include "replay/diagnose/hangs/graph.h"

/* Monitors, parking, joins and class initialisation. */
void sf_find_java_waits(struct sf_graph *graph);

void sf_find_mutex_waits(struct sf_graph *graph);

/* Each of these adds findings of one kind. The first also finds the waits for the VM thread. */
void sf_find_pending_safepoint(struct sf_graph *graph);
void sf_find_deadlocks(struct sf_graph *graph);
void sf_find_contention(struct sf_graph *graph);
void sf_find_pinned_threads(struct sf_graph *graph);

#endif

/* Frozen frames lie in the Java heap, and a thread that is outside Java code does not hold off the
 * collector. During a pause, a reference may lead to where its object is yet to be copied, and so
 * to another thread's frames. A walk that has read the heap counts only if no collection met it. */
#ifndef SF_LIVE_COLLECTIONS_H
#define SF_LIVE_COLLECTIONS_H

#include "walker/core/hotspot/vm.h"
#include "walker/live/own_memory.h"

/* The longest that walks wait for one collection. The collector may need a lock that the
 * interrupted code holds. */
#define SF_MAX_COLLECTION_WAIT_MS 250

/* Signal-safe. Call it after each walk of a Java thread through `memory`, with `*repeats` zero at
 * first. If it returns true, the heap is at rest again and the walk must be repeated. If the pause
 * lasts too long, it cuts the trace off where the heap came in, with SF_END_CONTINUATION. Either
 * way it adds to `*repeats`. Under ZGC it also asks for repeats until two walks agree. */
bool sf_must_repeat_walk(const struct sf_vm *vm, struct sf_walk_memory *memory,
                         struct sf_trace *trace, unsigned *repeats);

#endif

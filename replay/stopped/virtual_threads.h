/* Finds unmounted virtual threads. The JVM keeps no list of them, so this reads the Java heap. */
#ifndef SF_REPLAY_VIRTUAL_THREADS_H
#define SF_REPLAY_VIRTUAL_THREADS_H

#include "stopped/stopped_jvm.h"

/* Searches what lies of the heap within the writable `areas`, reading it in bulk from `uncached`,
 * and appends the threads in the order of their ids. False if memory ran out. */
bool sf_add_virtual_threads(struct sf_stopped_jvm *jvm, const struct sf_mappings *areas,
                            const struct sf_memory *uncached);

#endif

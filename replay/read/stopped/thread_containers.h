/* Finds virtual threads through the JDK's ThreadContainers, as Thread.dump_to_file does. Scanning
 * the whole heap would be slower, and would find stale copies of objects that the collector has
 * moved. */
#ifndef SF_REPLAY_READ_STOPPED_THREAD_CONTAINERS_H
#define SF_REPLAY_READ_STOPPED_THREAD_CONTAINERS_H

#include "walker/api/hotspot.h"

/* Zero-initialise to start, and free(objects.items) at the end. */
struct sf_virtual_thread_list {
    size_t limit;               /* in: the search ends once it has found more; 0 for none */
    SF_ARRAY(uint64_t) objects; /* each a java.lang.VirtualThread, mounted or not */
    bool some_unreadable;
    bool some_untracked; /* -Djdk.trackAllThreads=false */
};

/* False if memory ran out. */
bool sf_list_virtual_threads(const struct sf_vm *vm, struct sf_virtual_thread_list *list);

#endif

/* Matches the kernel's threads with HotSpot's. */
#ifndef SF_REPLAY_READ_STOPPED_IDENTITIES_H
#define SF_REPLAY_READ_STOPPED_IDENTITIES_H

#include "replay/read/stopped/stopped_jvm.h"

/* Sorts the threads by id. Fills in each one's JavaThread, stack end, name and state, and sets
 * jvm->failing_thread. False if memory ran out. */
bool sf_identify_threads(struct sf_stopped_jvm *jvm);

/* A few VM threads, such as the WatcherThread, have no name field. This names them by the run()
 * function on their stack, so symbols and unwind rules must be loaded. False if memory ran out. */
bool sf_name_remaining_threads(struct sf_stopped_jvm *jvm);

#endif

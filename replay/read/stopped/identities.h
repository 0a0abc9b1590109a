#ifndef SF_REPLAY_READ_STOPPED_IDENTITIES_H
#define SF_REPLAY_READ_STOPPED_IDENTITIES_H

#include "replay/read/stopped/stopped_jvm.h"

/* Sorts the threads by id. Tells which of the JVM's threads each of the kernel's is, and fills in
 * its JavaThread, stack end, name and state, and jvm->failing_thread. False if memory ran out. */
bool sf_identify_threads(struct sf_stopped_jvm *jvm);

/* A few of the JVM's threads keep their name only in code. This knows them by the function that
 * they run, so their modules must be covered. False if memory ran out. */
bool sf_name_remaining_threads(struct sf_stopped_jvm *jvm);

#endif

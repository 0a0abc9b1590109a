#ifndef SF_REPLAY_IDENTITIES_H
#define SF_REPLAY_IDENTITIES_H

#include "stopped/stopped_jvm.h"

/* Tells which of the JVM's threads each of the kernel's is, and fills in its JavaThread, stack end,
 * name and state, and jvm->failing_thread. False if memory ran out. */
bool sf_identify_threads(struct sf_stopped_jvm *jvm);

#endif

#ifndef SF_REPLAY_READ_STOPPED_VIRTUAL_THREADS_H
#define SF_REPLAY_READ_STOPPED_VIRTUAL_THREADS_H

#include "replay/read/stopped/stopped_jvm.h"

/* Appends the unmounted virtual threads, in the order of their ids. False if memory ran out. */
bool sf_add_virtual_threads(struct sf_stopped_jvm *jvm);

#endif

#ifndef SF_REPLAY_READ_STOPPED_CRASH_H
#define SF_REPLAY_READ_STOPPED_CRASH_H

#include "replay/read/stopped/stopped_jvm.h"

#define SF_UNKNOWN_SIGNAL_CODE INT32_MIN

/* The first words of a siginfo_t. */
struct sf_signal_info {
    int32_t number, error, code, padding;
    uint64_t address;
};

/* Whether the signal ends a process with a core dump. */
bool sf_signal_is_fatal(int number);

/* Marks thread `index` as crashed, moves it to the front and fills in the crash summary. HotSpot
 * ends a crash with abort(), so a signal that the thread is still handling counts before `last`,
 * the one that ended the process (which may be NULL). False if memory ran out. */
bool sf_stopped_jvm_blame(struct sf_stopped_jvm *jvm, size_t index,
                          const struct sf_signal_info *last);

/* For a core that names no signal: blames the thread that is in abort(), if there is one. */
bool sf_blame_aborting_thread(struct sf_stopped_jvm *jvm);

#endif

/* Finds the thread that crashed, with its signal and the faulting instruction. */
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

/* Marks thread `index` as crashed, moves it to the front and fills in the crash summary. HotSpot's
 * error handler ends in abort(), so a signal that the thread is still handling is preferred to
 * `last`, the one that killed the process (which may be NULL). A thread that was only sent a signal
 * is not marked. False if memory ran out. */
bool sf_stopped_jvm_mark_crashed(struct sf_stopped_jvm *jvm, size_t index,
                                 const struct sf_signal_info *last);

/* For a core that names no signal: marks the thread that is in abort(), if there is one. */
bool sf_mark_aborting_thread_crashed(struct sf_stopped_jvm *jvm);

#endif

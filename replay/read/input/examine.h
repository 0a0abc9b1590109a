/* Works out which operand made a crash's address, and what lies at it. */
#ifndef SF_REPLAY_READ_INPUT_EXAMINE_H
#define SF_REPLAY_READ_INPUT_EXAMINE_H

#include "replay/read/input/crash.h"
#include "walker/api/image.h"

struct sf_crash_scene {
    struct sf_memory memory;
    const struct sf_mappings *map; /* of all the process's memory, or empty; outlives the crash */
    struct sf_range stack;         /* the thread's, with HotSpot's guard pages; or empty */
    bool is_unhandled;             /* the kernel ended the process without running a handler */
};

/* Needs the crash's signal, code, pc and registers, and its address where the system gave one.
 * False if memory ran out. */
bool sf_crash_examine(struct sf_crash *crash, const struct sf_crash_scene *scene);

#endif

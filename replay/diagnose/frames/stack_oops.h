/* References outside objects' fields: on a stack, in a stack chunk, in a LockStack or in code. */
#ifndef SF_REPLAY_DIAGNOSE_FRAMES_STACK_OOPS_H
#define SF_REPLAY_DIAGNOSE_FRAMES_STACK_OOPS_H

#include "replay/diagnose/frames/inspector.h"

/* How one such place stores them. All zeros will do for code. */
struct sf_oop_format {
    uint8_t chunk_flags;
    uint64_t thread_colour; /* generational ZGC: that of the thread's last pass over its stack */
};

struct sf_oop_format sf_oop_format_of_thread(const struct sf_inspector *inspector,
                                             uint64_t java_thread);
struct sf_oop_format sf_oop_format_of_chunk(struct sf_inspector *inspector, uint64_t chunk);

/* Gives the object's address, or 0 for null. */
enum sf_missing sf_read_stack_oop(const struct sf_inspector *inspector, struct sf_oop_format format,
                                  uint64_t address, bool is_narrow, uint64_t *object);

#endif

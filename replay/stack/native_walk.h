#ifndef SF_REPLAY_NATIVE_WALK_H
#define SF_REPLAY_NATIVE_WALK_H

#include "stack/stack.h"

/* Walks by the modules' unwind rules alone, as far as the first frame outside them. It is for a
 * target whose JVM structures are missing. False if memory ran out. */
bool sf_stack_add_native_frames(struct sf_stack *stack, const struct sf_target *target,
                                const struct sf_registers *registers);

#endif

#ifndef SF_REPLAY_READ_INPUT_THREAD_WALK_H
#define SF_REPLAY_READ_INPUT_THREAD_WALK_H

#include "replay/read/input/input.h"

/* Walks the current thread into an empty stack, and merges in what the JVM reported.
 * False if memory ran out. */
bool sf_input_walk(struct sf_input *input, const struct sf_input_thread *thread,
                   struct sf_stack *stack);

/* The same with no merge. */
bool sf_input_walk_alone(struct sf_input *input, const struct sf_input_thread *thread,
                         struct sf_stack *stack);

#endif

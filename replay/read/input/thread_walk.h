#ifndef SF_REPLAY_READ_INPUT_THREAD_WALK_H
#define SF_REPLAY_READ_INPUT_THREAD_WALK_H

#include "replay/read/input/input.h"

/* Walks the current thread into an empty stack, merges in the frames that an hs_err log lists, and
 * reads the frames' contents. False if memory ran out. */
bool sf_input_walk(struct sf_input *input, const struct sf_input_thread *thread,
                   struct sf_stack *stack);

/* The same, without the log's frames, any contents, or the lines of C frames. */
bool sf_input_walk_unmerged(struct sf_input *input, const struct sf_input_thread *thread,
                            struct sf_stack *stack);

#endif

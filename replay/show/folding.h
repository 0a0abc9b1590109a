/* Which frames and threads are alike enough to be shown once. */
#ifndef SF_REPLAY_SHOW_FOLDING_H
#define SF_REPLAY_SHOW_FOLDING_H

#include "replay/show/format.h"

/* Equal for frames at the same line that hold the same kinds of monitor, however they run. */
uint64_t sf_frame_likeness(const struct sf_stack_frame *frame);

/* Equal for threads in the same state, with such frames, that wait for the same owner. */
uint64_t sf_thread_likeness(const struct sf_walked_thread *walked);

struct sf_recursion {
    size_t period;  /* frames in one round; 0 if too little repeats */
    size_t repeats; /* rounds after the first */
};

/* The longest recursion that starts at the first of these frames. */
struct sf_recursion sf_find_recursion(const uint64_t *likenesses, size_t count);

#endif

/* One stack as text, without the error handler, the rounds of a recursion, or how frames were
 * found. */
#ifndef SF_REPLAY_SHOW_FOLDED_STACK_H
#define SF_REPLAY_SHOW_FOLDED_STACK_H

#include "replay/show/format.h"

/* False if memory ran out. */
bool sf_print_folded_stack(const struct sf_output *output, const struct sf_walked_thread *walked);

#endif

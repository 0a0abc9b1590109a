/* The monitors of a thread's frames, as a pack stores them: a pack has no heap to read them from.
 */
#ifndef SF_REPLAY_READ_PACK_STORED_LOCKS_H
#define SF_REPLAY_READ_PACK_STORED_LOCKS_H

#include "replay/read/stack/stack.h"

struct sf_json sf_stack_locks_to_json(const struct sf_stack *stack);

/* Sets the contents of the stack's Java frames, unless they are not as many as were stored. False
 * if memory ran out. */
bool sf_stack_locks_from_json(json_object *json, struct sf_stack *stack);

#endif

/* Stores named frames as JSON in a snapshot's details, for stacks whose memory a pack cannot hold,
 * such as those of an hs_err log. */
#ifndef SF_REPLAY_READ_PACK_STORED_STACK_H
#define SF_REPLAY_READ_PACK_STORED_STACK_H

#include "replay/read/base/json.h"
#include "replay/read/stack/stack.h"

struct sf_json sf_stack_to_json(const struct sf_stack *stack);

/* Appends to `stack`, whose end then points into `object`. False if memory ran out. */
bool sf_stack_from_json(json_object *object, struct sf_stack *stack);

#endif

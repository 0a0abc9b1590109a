/* Gives C and C++ frames their files, lines and inlined functions. */
#ifndef SF_REPLAY_READ_INPUT_SOURCES_H
#define SF_REPLAY_READ_INPUT_SOURCES_H

#include "replay/read/base/json.h"
#include "replay/read/input/input.h"

/* False if memory ran out. */
bool sf_add_sources(struct sf_input *input, struct sf_stack *stack);

/* The part of input->sources that a walked stack has used, for a pack to hold. */
struct sf_json sf_sources_to_json(const struct sf_input *input, const struct sf_stack *stack);

#endif

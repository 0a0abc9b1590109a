/* Writes threads of any input to a pack that gives the same stacks. */
#ifndef SF_REPLAY_EXTRACT_H
#define SF_REPLAY_EXTRACT_H

#include "input/input.h"

struct sf_extraction;

/* The input must outlive it. Returns NULL and fills `error` on failure. */
struct sf_extraction *sf_extraction_create(struct sf_input *input, const char *path, bool raw,
                                           struct sf_error *error);
void sf_extraction_destroy(struct sf_extraction *extraction);

/* Adds the input's current thread. */
bool sf_extraction_add(struct sf_extraction *extraction, const struct sf_input_thread *thread,
                       struct sf_error *error);

bool sf_extraction_finish(struct sf_extraction *extraction, uint64_t *file_size,
                          struct sf_error *error);

#endif

/* Writes threads of any input to a pack that gives the same stacks. */
#ifndef SF_REPLAY_READ_PACK_EXTRACT_H
#define SF_REPLAY_READ_PACK_EXTRACT_H

#include "replay/read/input/selection.h"

/* Counts the threads that it writes in *count, which must start at 0. */
bool sf_extract(struct sf_input *input, const struct sf_selection *selection, const char *path,
                bool raw, size_t *count, uint64_t *file_size, struct sf_error *error);

#endif

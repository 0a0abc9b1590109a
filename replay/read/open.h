#ifndef SF_REPLAY_READ_OPEN_H
#define SF_REPLAY_READ_OPEN_H

#include "replay/read/input/input.h"

/* Opens one file of any kind, or a core and its log in either order. The error names the file. */
struct sf_input *sf_input_open(char *const *paths, size_t count,
                               const struct sf_input_options *options, struct sf_error *error);

#endif

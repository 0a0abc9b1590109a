#ifndef SF_REPLAY_READ_CORE_FILE_CORE_INPUT_H
#define SF_REPLAY_READ_CORE_FILE_CORE_INPUT_H

#include "replay/read/input/input.h"

/* `options` must outlive the input. */
sf_input_reader sf_core_input_open;

/* Adds what the JVM's log of the same crash says. On success the core takes over `log`. */
bool sf_core_input_add_log(struct sf_input *input, struct sf_input *log, struct sf_error *error);

#endif

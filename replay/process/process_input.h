#ifndef SF_REPLAY_PROCESS_INPUT_H
#define SF_REPLAY_PROCESS_INPUT_H

#include "input/input.h"

#include <sys/types.h>

/* Holds every thread of the JVM still until the input is closed. The error names the process. */
struct sf_input *sf_process_input_open(pid_t pid, const struct sf_input_options *options,
                                       struct sf_error *error);

#endif

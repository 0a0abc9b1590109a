#ifndef SF_REPLAY_READ_PROCESS_PROCESS_INPUT_H
#define SF_REPLAY_READ_PROCESS_PROCESS_INPUT_H

#include "replay/read/input/input.h"

#include <sys/types.h>

/* Stops every thread of the JVM until the input is closed. The error names the process. */
struct sf_input *sf_process_input_open(pid_t pid, const struct sf_input_options *options,
                                       struct sf_error *error);

/* Lets the JVM run on before the input is closed. Its threads can then no longer be walked. */
void sf_process_input_resume(struct sf_input *input);

#endif

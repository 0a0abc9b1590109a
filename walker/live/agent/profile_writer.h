/* For the option profile=FILE: the agent starts `surefoot profile --for-agent` to write the file.
 * The command's standard input is the connection. On its standard output it answers with the
 * options by which to sample, and that stream ends when the file is whole. */
#ifndef SF_AGENT_PROFILE_WRITER_H
#define SF_AGENT_PROFILE_WRITER_H

#include "walker/live/agent/profile.h"

/* Returns the connection, or -1. Fills in what the command answers. */
int sf_profile_writer_start(struct sf_profile_order *order, struct sf_error *error);

/* Waits until the last writer is done, but not for ever. Its profile must have ended. */
void sf_profile_writer_await(void);

#endif

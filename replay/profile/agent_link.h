/* Loads the agent into a JVM, and accepts its connection. */
#ifndef SF_REPLAY_PROFILE_AGENT_LINK_H
#define SF_REPLAY_PROFILE_AGENT_LINK_H

#include "replay/profile/run.h"

/* Each returns the connection on which the agent sends its messages, or -1. */

/* Sets `child` whenever the command has started, even if it then fails. */
int sf_launch_and_connect(const struct sf_profile_options *options, pid_t *child,
                          struct sf_error *error);
int sf_attach_and_connect(const struct sf_profile_options *options, struct sf_error *error);

#endif

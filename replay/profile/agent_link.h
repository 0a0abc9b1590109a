/* Gets the agent into a JVM, and takes its call. */
#ifndef SF_PROFILE_AGENT_LINK_H
#define SF_PROFILE_AGENT_LINK_H

#include "replay/profile/run.h"

/* Each returns the connection on which the agent sends its messages, or -1. */

/* Sets `child` whenever the command has started, even if it then fails. */
int sf_link_by_launch(const struct sf_profile_options *options, pid_t *child,
                      struct sf_error *error);
int sf_link_by_attach(const struct sf_profile_options *options, struct sf_error *error);

#endif

/* Gets the agent into a JVM, and takes its call. */
#ifndef SF_PROFILE_AGENT_LINK_H
#define SF_PROFILE_AGENT_LINK_H

#include "surefoot.h"

#include <sys/types.h>

/* Each returns the connection on which the agent sends its messages, or -1. */

/* Sets `child` whenever the command has started, even if it then fails. */
int sf_link_by_launch(char *const *command, uint32_t interval_us, pid_t *child,
                      struct sf_error *error);
int sf_link_by_attach(pid_t pid, uint32_t interval_us, struct sf_error *error);

#endif

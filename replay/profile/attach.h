/* Loads an agent into a running JVM, through HotSpot's attach mechanism. */
#ifndef SF_REPLAY_PROFILE_ATTACH_H
#define SF_REPLAY_PROFILE_ATTACH_H

#include "surefoot.h"

#include <sys/types.h>

/* Returns the agent's connection, or -1. `terms` are its options, but for the socket. */
int sf_attach_agent(pid_t pid, const char *terms, struct sf_error *error);

#endif

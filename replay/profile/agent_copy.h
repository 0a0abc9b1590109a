/* Puts the agent's library where a running JVM can load it. */
#ifndef SF_REPLAY_PROFILE_AGENT_COPY_H
#define SF_REPLAY_PROFILE_AGENT_COPY_H

#include "oracle/session/attach_target.h"

#include <limits.h>

#define SF_AGENT_LIBRARY "libsurefoot-agent.so"

struct sf_agent_copy {
    char path[PATH_MAX]; /* for the JVM */
    int folder;          /* that holds the copy, or -1 if the JVM can read the installed library */
    char name[64];
};

bool sf_agent_copy_place(struct sf_agent_copy *copy, const struct sf_attach_target *target,
                         struct sf_error *error);

/* A JVM that has loaded it no longer needs the file. */
void sf_agent_copy_remove(struct sf_agent_copy *copy);

#endif

/* Loads an agent into a running JVM, through HotSpot's attach mechanism. */
#ifndef SF_PROFILE_ATTACH_H
#define SF_PROFILE_ATTACH_H

#include "surefoot.h"

#include <sys/types.h>

struct sf_attach_target {
    pid_t pid;
    pid_t own_pid; /* as it sees it, in a container */
    uid_t user;
    bool handles_sigquit;
    char root[32]; /* where its "/" is for us */
};

/* Fails for any process but a HotSpot JVM, and disturbs none. */
bool sf_attach_find(pid_t pid, struct sf_attach_target *target, struct sf_error *error);

bool sf_attach_load(const struct sf_attach_target *target, const char *library, const char *options,
                    struct sf_error *error);

#endif

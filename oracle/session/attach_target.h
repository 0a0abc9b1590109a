/* A JVM to attach to, as /proc describes it. */
#ifndef SF_ORACLE_SESSION_ATTACH_TARGET_H
#define SF_ORACLE_SESSION_ATTACH_TARGET_H

#include "surefoot.h"

#include <sys/types.h>

struct sf_attach_target {
    pid_t pid;
    pid_t own_pid; /* as it sees it, in a container */
    uid_t user;    /* effective, as is the group */
    gid_t group;
    bool handles_sigquit, is_stopped;
    char root[32]; /* where its "/" is for us */
};

/* Fails for any process but a HotSpot JVM, and disturbs none. */
bool sf_attach_find(pid_t pid, struct sf_attach_target *target, struct sf_error *error);

/* Our path to a file that it has mapped, and whose own path has this part. */
bool sf_attach_mapped_file(const struct sf_attach_target *target, const char *part, char *path,
                           size_t size, struct sf_error *error);

#endif

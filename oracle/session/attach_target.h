/* A JVM to attach to, as /proc describes it. */
#ifndef SF_ORACLE_SESSION_ATTACH_TARGET_H
#define SF_ORACLE_SESSION_ATTACH_TARGET_H

#include "surefoot.h"

#include <sys/types.h>

struct sf_attach_target {
    pid_t pid;
    pid_t own_pid; /* in its own pid namespace */
    uid_t user;    /* effective, as is the group */
    gid_t group;
    bool handles_sigquit, is_stopped;
    char root[32]; /* where its "/" is for us */
};

/* Fails for any process but a HotSpot JVM, and disturbs none. */
bool sf_attach_find(pid_t pid, struct sf_attach_target *target, struct sf_error *error);

/* Finds a file that the JVM has mapped and whose path contains `part`, and gives its path for us.
 */
bool sf_attach_mapped_file(const struct sf_attach_target *target, const char *part, char *path,
                           size_t size, struct sf_error *error);

#endif

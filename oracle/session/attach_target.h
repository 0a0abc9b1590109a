/* A JVM to attach to, as /proc describes it. */
#ifndef SF_ORACLE_SESSION_ATTACH_TARGET_H
#define SF_ORACLE_SESSION_ATTACH_TARGET_H

#include "surefoot.h"

#include <sys/types.h>

#define SF_ATTACH_POLL_US 20000
#define SF_ATTACH_TIMEOUT_SECONDS 10
#define SF_ATTACH_POLLS (SF_ATTACH_TIMEOUT_SECONDS * 1000000 / SF_ATTACH_POLL_US)

struct sf_attach_target {
    pid_t pid;
    pid_t own_pid; /* in its own pid namespace */
    uid_t user;    /* effective, as is the group */
    gid_t group;
    bool handles_sigquit, is_stopped;
    int root, tmp; /* descriptors of its "/" and "/tmp": see foreign_root.h */
    int turn;      /* the lock by which commands take turns */
};

/* Fails for any process but a HotSpot JVM, and disturbs none. Other commands that want the JVM wait
 * until sf_attach_release(), which is only for a target that was found. */
bool sf_attach_find(pid_t pid, struct sf_attach_target *target, struct sf_error *error);
void sf_attach_release(const struct sf_attach_target *target);

/* Finds a file that the JVM has mapped and whose path contains `part`. The path is from its root.
 */
bool sf_attach_mapped_file(const struct sf_attach_target *target, const char *part, char *path,
                           size_t size, struct sf_error *error);

#endif

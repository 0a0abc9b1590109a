/* The one place that starts child processes. */
#ifndef SF_ORACLE_SESSION_SUBPROCESS_H
#define SF_ORACLE_SESSION_SUBPROCESS_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

/* In place of a descriptor: the child gets this process's own stream. */
#define SF_INHERIT (-1)

struct sf_subprocess_options {
    int input, output, errors; /* descriptors for the child's three standard streams */
    const char *folder;        /* its working folder, or NULL */
    const sigset_t *mask;      /* the signals that it starts with blocked; NULL to inherit them */
    bool has_own_group;        /* a process group whose id is the child's pid */
};

/* Runs a program, which is looked for on the PATH. Returns its pid, or -1 with errno set. */
pid_t sf_subprocess_run(char *const *command, const struct sf_subprocess_options *options);

/* Calls a function in a forked copy of this process, which then exits with 0 if that returned true.
 * `output` becomes its standard output, which the function must flush. Returns as above. */
pid_t sf_subprocess_call(bool (*function)(void *context), void *context, int output);

/* The child's status as waitpid() gives it, or -1 with errno set. Takes -1, and keeps errno. */
int sf_subprocess_wait(pid_t child);

#endif

#include "oracle/session/subprocess.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns 0 or an errno value, as the posix_spawn functions do. */
static int add_actions(posix_spawn_file_actions_t *actions,
                       const struct sf_subprocess_options *options)
{
    const int streams[] = {options->input, options->output, options->errors};
    int failure =
        options->folder ? posix_spawn_file_actions_addchdir_np(actions, options->folder) : 0;
    for (int stream = STDIN_FILENO; !failure && stream <= STDERR_FILENO; stream++)
        if (streams[stream] != SF_INHERIT)
            failure = posix_spawn_file_actions_adddup2(actions, streams[stream], stream);
    return failure;
}

static int spawn(char *const *command, const struct sf_subprocess_options *options,
                 const posix_spawn_file_actions_t *actions, pid_t *child)
{
    posix_spawnattr_t attributes;
    int failure = posix_spawnattr_init(&attributes);
    if (failure)
        return failure;
    if (options->mask)
        posix_spawnattr_setsigmask(&attributes, options->mask);
    posix_spawnattr_setflags(&attributes,
                             (short)((options->mask ? POSIX_SPAWN_SETSIGMASK : 0) |
                                     (options->has_own_group ? POSIX_SPAWN_SETPGROUP : 0)));
    failure = posix_spawnp(child, command[0], actions, &attributes, command, environ);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

pid_t sf_subprocess_run(char *const *command, const struct sf_subprocess_options *options)
{
    pid_t child = -1;
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (!failure) {
        failure = add_actions(&actions, options);
        if (!failure)
            failure = spawn(command, options, &actions, &child);
        posix_spawn_file_actions_destroy(&actions);
    }
    errno = failure;
    return failure ? -1 : child;
}

pid_t sf_subprocess_call(bool (*function)(void *context), void *context, int output)
{
    fflush(stdout); /* or the child would print what is buffered a second time */
    pid_t child = fork();
    if (child != 0)
        return child;
    if (output != SF_INHERIT)
        dup2(output, STDOUT_FILENO);
    _exit(!function(context));
}

int sf_subprocess_wait(pid_t child)
{
    int status = -1;
    return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) > 0 ? status : -1;
}

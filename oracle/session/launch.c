#include "oracle/session/launch.h"

#include "oracle/session/subprocess.h"
#include "walker/api/base.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool sf_find_installed(const char *name, char path[PATH_MAX], struct sf_error *error)
{
    char program[PATH_MAX] = "", guess[2 * PATH_MAX];
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return sf_fail(error, "cannot find this program's folder: %s", strerror(errno));
    snprintf(guess, sizeof guess, "%s/../%s", dirname(program), name);
    return realpath(guess, path) || sf_fail(error, "cannot find %s: %s", guess, strerror(errno));
}

bool sf_find_library(const char *name, char path[PATH_MAX], struct sf_error *error)
{
    char relative[NAME_MAX + sizeof "lib/"];
    snprintf(relative, sizeof relative, "lib/%s", name);
    return sf_find_installed(relative, path, error) &&
           (!strchr(path, '=') ||
            sf_fail(error, "a JVM cannot load an agent whose path holds '=': %s", path));
}

static bool is_named(const char *program, const char *name)
{
    const char *slash = strrchr(program, '/');
    return strcmp(slash ? slash + 1 : program, name) == 0;
}

/* The JDK's other launchers, such as javac, pass on the options that start with -J. */
static const char *option_prefix(const char *launcher)
{
    static const char *const tools[] = {"jar", "javac", "javadoc", "javap", "jdeps", "jshell"};
    for (size_t i = 0; i < SF_COUNT_OF(tools); i++)
        if (is_named(launcher, tools[i]))
            return "-J";
    return "";
}

bool sf_is_launcher(const char *program)
{
    return is_named(program, "java") || option_prefix(program)[0];
}

bool sf_launch_with_agent(char *const *command, const char *library, const char *options,
                          bool output_to_stderr, pid_t *child, struct sf_error *error)
{
    char path[PATH_MAX];
    if (!sf_find_library(library, path, error))
        return false;
    size_t count = 1;
    while (command[count])
        count++;
    char **arguments = calloc(count + 2, sizeof *arguments);
    char *agent = NULL;
    if (!arguments ||
        asprintf(&agent, "%s-agentpath:%s=%s", option_prefix(command[0]), path, options) < 0) {
        free(arguments);
        return sf_fail_no_memory(error);
    }
    memcpy(arguments + 1, command, count * sizeof *arguments);
    arguments[0] = command[0];
    arguments[1] = agent;
    struct sf_subprocess_options streams = {.input = SF_INHERIT,
                                            .output = output_to_stderr ? STDERR_FILENO : SF_INHERIT,
                                            .errors = SF_INHERIT};
    pid_t started = sf_subprocess_run(arguments, &streams);
    int failure = started < 0 ? errno : 0;
    if (!failure)
        *child = started;
    free(agent);
    free(arguments);
    return !failure || sf_fail(error, "cannot run %s: %s", command[0], strerror(failure));
}

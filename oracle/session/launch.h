/* Starts a JVM with one of Surefoot's agents. */
#ifndef SF_ORACLE_SESSION_LAUNCH_H
#define SF_ORACLE_SESSION_LAUNCH_H

#include "surefoot.h"

#include <limits.h>
#include <sys/types.h>

/* `name` is relative to the folder that holds this program's bin folder. */
bool sf_find_installed(const char *name, char path[PATH_MAX], struct sf_error *error);

/* An agent in the installation's lib folder. */
bool sf_find_library(const char *name, char path[PATH_MAX], struct sf_error *error);

/* Whether it is `java`, or a tool such as `javac` that passes options on to its JVM. */
bool sf_is_launcher(const char *program);

/* `command` is a launcher and its arguments, ending in NULL. */
bool sf_launch_with_agent(char *const *command, const char *library, const char *options,
                          bool output_to_stderr, pid_t *child, struct sf_error *error);

#endif

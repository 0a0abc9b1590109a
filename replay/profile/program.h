/* The command that `profile` runs, the processes that it leaves behind, and the signals that ask
 * `profile` to stop. There is at most one such command. */
#ifndef SF_REPLAY_PROFILE_PROGRAM_H
#define SF_REPLAY_PROFILE_PROGRAM_H

#include "surefoot.h"

#include <sys/socket.h>

/* SIGINT, SIGTERM and SIGHUP. The command gets them too. */
void sf_profile_catch_interrupts(void);
bool sf_profile_is_interrupted(void);

/* A launcher gets the agent as an argument, and so for its own JVM alone. Any other command gets it
 * in its environment, for every JVM below it. */
bool sf_program_start(char *const *command, const char *agent_options, struct sf_error *error);

/* For sf_listener_accept(). */
bool sf_is_of_program(const struct ucred *peer, const void *unused);

/* Collects the processes that have ended, so call it now and then. */
bool sf_program_is_running(void);

/* Whether it has ended, and not with status 0. */
bool sf_program_has_failed(void);

/* Once it has ended: whether any process that it started is still there. */
bool sf_program_has_survivors(void);

/* Waits for it. False, after a message, if it has failed without being interrupted. */
bool sf_program_finish(void);

#endif

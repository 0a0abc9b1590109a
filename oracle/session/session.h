/* Runs a Java command with the probe in it, and hands over each thread that the probe parks. */
#ifndef SF_ORACLE_SESSION_SESSION_H
#define SF_ORACLE_SESSION_SESSION_H

#include "oracle/protocol/shared.h"

struct sf_session;

struct sf_session_options {
    struct sf_probe_options probe;
    char *const *command;  /* the launcher and its arguments, ending in NULL */
    bool output_to_stderr; /* the program's standard output */
};

enum sf_session_event {
    SF_SESSION_STARTED,  /* the JVM is up, and waits */
    SF_SESSION_SNAPSHOT, /* a thread is parked: see sf_session_snapshot() */
    SF_SESSION_IDLE,     /* nothing has happened for a moment, or a signal came */
    SF_SESSION_ENDED,
};

/* Returns NULL and fills `error` on failure. */
struct sf_session *sf_session_create(const struct sf_session_options *options,
                                     struct sf_error *error);
/* Ends the program first, if it still runs. */
void sf_session_destroy(struct sf_session *session);

/* Lets the waiting thread go on, and waits for the next event. */
enum sf_session_event sf_session_next(struct sf_session *session);

const struct sf_snapshot *sf_session_snapshot(const struct sf_session *session);
struct sf_shared *sf_session_shared(const struct sf_session *session);

/* Takes no more snapshots. With `end_program` it asks the program to end, and kills it if it has
 * not done so in a few seconds. Either way it waits, and returns the status from waitpid(). */
int sf_session_finish(struct sf_session *session, bool end_program);

#endif

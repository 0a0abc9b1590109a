/* What `record` and `verify` share: running a Java program with the probe, the agent that samples
 * it and supplies the true stacks. */
#ifndef SF_REPLAY_CHECK_LIVE_RUN_H
#define SF_REPLAY_CHECK_LIVE_RUN_H

#include "oracle/session/session.h"
#include "replay/check/limits.h"
#include "replay/show/message.h"

struct sf_live_options {
    struct sf_session_options session;
    const char *pack_path; /* or NULL */
    struct sf_limits limits;
    bool raw;
    bool json;
};

struct sf_live_result {
    struct sf_session *session; /* finished */
    size_t kept;                /* snapshots in the pack */
    /* How the program failed, or which graded walker crashed it; empty if it ended well. */
    struct sf_error trouble;
};

typedef enum sf_result sf_live_reporter(const struct sf_live_options *options,
                                        const struct sf_live_result *result);

/* Under `verify` it judges each sample, and keeps only new failures. If the run could not be
 * started or the pack could not be written, it says so in place of the report. */
enum sf_result sf_live_run(const struct sf_live_options *options, sf_live_reporter *report);

#endif

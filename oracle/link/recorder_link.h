/* The probe's end of its link to the recorder. */
#ifndef SF_ORACLE_LINK_RECORDER_LINK_H
#define SF_ORACLE_LINK_RECORDER_LINK_H

#include <ucontext.h>

#include "oracle/protocol/shared.h"

/* Takes the agent's options. False if they do not come from a recorder. */
bool sf_link_open(const char *descriptors);

struct sf_shared *sf_link_shared(void);
const struct sf_probe_options *sf_link_options(void);

/* False once the recorder has gone, or wants no more. */
bool sf_link_is_up(void);

/* Sends a request that needs no mailbox, and waits until it has been served. */
bool sf_link_request(enum sf_request request);

/* An account whose methods are keyed by jmethodID, as the recorder is to store it. */
struct sf_probe_answer {
    struct sf_account account;
    int32_t status;
    uint32_t flags; /* enum sf_answer_flag of judge/answers.h, beyond `account.lists` */
};

/* Parks the calling thread while the recorder captures it at `context` with these answers. Safe
 * in a signal handler. False if the recorder has gone or wants no more. `label` may be NULL. */
bool sf_probe_submit(const ucontext_t *context, const struct sf_probe_answer *answers, size_t count,
                     const char *label);

#endif

/* `surefoot validate`: runs every stage on a JDK, and publishes the report. */
#ifndef SF_REPLAY_VALIDATE_VALIDATE_H
#define SF_REPLAY_VALIDATE_VALIDATE_H

#include "replay/check/limits.h"
#include "replay/show/message.h"

#include <stdint.h>

#define SF_MAX_VALIDATE_JOBS 16

struct sf_validate_options {
    const char *folder;   /* for the reports */
    const char *baseline; /* a JDK or an earlier report to compare with, or NULL */
    const char *walker;   /* LIB:SYMBOL, or NULL */
    const char *only;     /* a regular expression for the names of runs, or NULL */
    struct sf_limits limits;
    uint64_t jobs;
    uint64_t combinations, seed; /* of drawn flags: how many, and the first one's number */
    bool is_long;
    bool requires_agct;
    bool json;
};

enum sf_result sf_validate(const struct sf_validate_options *options, const char *home);

#endif

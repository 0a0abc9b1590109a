/* Checks packs in parallel, each in a child process, and reports on them in order. */
#ifndef SF_REPLAY_CHECK_CHECK_JOBS_H
#define SF_REPLAY_CHECK_CHECK_JOBS_H

#include "replay/batch/jobs.h"
#include "replay/check/pack_check.h"

struct sf_check_outcome {
    struct sf_json failures; /* as sf_check_pack() lists them */
    struct sf_json tests;    /* one for each pack, as show/junit.h takes them */
    bool has_unusable_input;
};

void sf_check_packs(struct sf_check *check, char *const *paths, size_t count, size_t jobs,
                    struct sf_check_outcome *outcome);

#endif

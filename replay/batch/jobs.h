/* Works on many inputs at once, each in a child process, so that one cannot end the others. */
#ifndef SF_REPLAY_BATCH_JOBS_H
#define SF_REPLAY_BATCH_JOBS_H

#include "replay/read/base/json.h"

#define SF_MAX_JOBS 64

struct sf_jobs {
    size_t count;
    size_t parallel;  /* 1 to SF_MAX_JOBS */
    const char *unit; /* for the progress on a terminal: "packs" */
    void *context;
    /* Runs in the child. What it prints appears in the order of the inputs. */
    struct sf_json (*work)(void *context, size_t index);
    /* Gets each result in that order. If the child died, there is none, and `trouble` says how. */
    void (*finish)(void *context, size_t index, json_object *result, const char *trouble);
};

void sf_jobs_run(const struct sf_jobs *jobs);

#endif

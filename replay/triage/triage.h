/* `surefoot triage`: groups cores, logs and packs by their cause. */
#ifndef SF_REPLAY_TRIAGE_TRIAGE_H
#define SF_REPLAY_TRIAGE_TRIAGE_H

#include "replay/read/input/input.h"
#include "replay/show/message.h"

struct sf_triage_options {
    struct sf_input_options input;
    uint64_t jobs;
    bool json;
};

/* `paths` are files and folders, and end with NULL. */
enum sf_result sf_triage(const struct sf_triage_options *options, char *const *paths);

#endif

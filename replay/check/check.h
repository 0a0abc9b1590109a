/* `surefoot check`: finds the packs, checks them, and prints the report. */
#ifndef SF_REPLAY_CHECK_CHECK_H
#define SF_REPLAY_CHECK_CHECK_H

#include "oracle/protocol/options.h"
#include "replay/check/check_jobs.h"
#include "replay/show/message.h"

struct sf_check_options {
    struct sf_check check;         /* `guest` and `scorer` are filled in later */
    struct sf_probe_options guest; /* only the guest walker's library and symbol count */
    uint64_t walk_seconds;         /* that the guest may take over one walk */
    bool json;
    const char *junit_path; /* or NULL */
    uint64_t jobs;
    uint64_t shard, shard_count; /* from 1 */
};

/* `paths` are packs or folders, and end in NULL. */
enum sf_result sf_check_paths(struct sf_check_options *options, char **paths);

#endif

/* Checks one pack. */
#ifndef SF_REPLAY_CHECK_PACK_CHECK_H
#define SF_REPLAY_CHECK_PACK_CHECK_H

#include "corpus/pack/reader.h"
#include "replay/check/gate.h"
#include "replay/check/limits.h"
#include "replay/check/scorer.h"
#include "replay/guest/guest.h"
#include "replay/read/base/json.h"

#define SF_ALL_SNAPSHOTS UINT64_MAX

struct sf_check {
    bool list; /* print a line for every snapshot */
    bool update_baseline;
    struct sf_limits limits;
    bool gates_recorded_guest;   /* the answers of a live guest that a pack holds may fail it */
    const char *guest_baselines; /* a folder, or NULL */
    struct sf_gate guest_gate;   /* of the pack that is being checked */

    bool quiet;              /* print no verdicts */
    uint64_t snapshot;       /* the only one to judge and show, or SF_ALL_SNAPSHOTS */
    struct sf_guest *guest;  /* or NULL */
    struct sf_scorer scorer; /* its scorecard is in memory that child processes share */
};

/* Adds {"pack", "snapshot", "walker", "verdict", "kind", "code", "cause"} to `failures` for each
 * snapshot that fails. Returns false if the pack or its baseline is unusable. */
bool sf_check_pack(struct sf_check *check, const char *path, struct sf_json *failures,
                   struct sf_error *error);

/* Grades the walker given by --walker. A snapshot on which it crashes or hangs counts as wrong. */
bool sf_check_guest(struct sf_check *check, const char *path, struct sf_pack *pack,
                    struct sf_walker *walker, struct sf_json *failures, struct sf_error *error);

void sf_add_failure(struct sf_json *failures, const char *path, size_t index, const char *walker,
                    const char *code, const struct sf_judgement *judgement);

#endif

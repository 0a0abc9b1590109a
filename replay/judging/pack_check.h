/* Checks packs one by one, and gathers the outcome. */
#ifndef SF_REPLAY_PACK_CHECK_H
#define SF_REPLAY_PACK_CHECK_H

#include "judging/tally.h"
#include "output/json.h"
#include "pack/reader.h"
#include "surefoot_guest.h"

#define SF_ALL_SNAPSHOTS UINT64_MAX

struct sf_check {
    bool list; /* print a line for every snapshot */
    bool update_baseline;
    bool json;
    uint64_t snapshot;      /* the only one to judge and show, or SF_ALL_SNAPSHOTS */
    sf_guest_walker *guest; /* or NULL */

    struct sf_tally tally;   /* its scorecard is in memory that a child process shares */
    struct sf_json failures; /* under `json` */
    size_t failure_count;
    size_t pack_count;
};

/* Fails if the pack or its baseline is unusable. */
bool sf_check_pack(struct sf_check *check, const char *path, struct sf_error *error);

/* Grades check->guest on every snapshot, in a child process. If the guest crashes or hangs, that
 * snapshot counts as wrong and the pack's later ones are not graded. */
bool sf_check_guest(struct sf_check *check, const char *path, struct sf_pack *pack,
                    struct sf_walker *walker, struct sf_error *error);

#endif

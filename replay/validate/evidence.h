/* The snapshot that shows why a run has failed. */
#ifndef SF_REPLAY_VALIDATE_EVIDENCE_H
#define SF_REPLAY_VALIDATE_EVIDENCE_H

#include "replay/validate/validation.h"

/* Adds to the run's entry the walker's worst snapshot in the run's pack, and a command that fails
 * on it. Adds nothing unless the rank of one is from `least` to `most`. For Surefoot, a difference
 * from the reference is as bad as a wrong walk. */
void sf_add_evidence(const struct sf_validation *validation, json_object *run,
                     enum sf_graded walker, enum sf_rank least, enum sf_rank most);

#endif

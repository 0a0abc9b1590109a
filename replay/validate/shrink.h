/* Finds which of a drawn run's flags its failure needs. */
#ifndef SF_REPLAY_VALIDATE_SHRINK_H
#define SF_REPLAY_VALIDATE_SHRINK_H

#include "replay/validate/plan.h"

/* Adds `fewest_flags` and `command` to the result of a run that has failed, and a finding. */
void sf_shrink_run(struct sf_validation *validation, const struct sf_planned_run *run,
                   struct sf_json *result);

/* Drops each of the words in turn, and for good if `fails` holds without it. `words` is as long as
 * a run's setting. */
void sf_shrink_words(char *words, bool (*fails)(void *context, const char *words), void *context);

#endif

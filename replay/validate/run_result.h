/* Turns one run into its entry in the report. `output` is the JSON that `verify` printed, or NULL.
 */
#ifndef SF_REPLAY_VALIDATE_RUN_RESULT_H
#define SF_REPLAY_VALIDATE_RUN_RESULT_H

#include "replay/validate/run_command.h"

/* Whether a stepped run executed the code that it is meant to test, or a sampled run got enough
 * samples. */
bool sf_has_reached_case(const struct sf_planned_run *run, json_object *output);

/* A walk that differs from the reference counts as wrong too. */
bool sf_has_wrong_walk(const struct sf_limits *limits, json_object *output);

/* Also adds the run's findings. */
struct sf_json sf_run_result(struct sf_validation *validation, const struct sf_planned_run *run,
                             const struct sf_child *child, json_object *output);

/* Once the report has the sums over all runs: adds the evidence for the run's failure or its
 * incomplete walks, or removes its folder if it has neither. */
void sf_settle_run(const struct sf_validation *validation, json_object *run);

/* Counts, by kind of code, the walks of these results that found no unwind rule. */
struct sf_json sf_unresolved_code(json_object *results);

#endif

/* What one run of the battery comes to. `output` is the report of `verify`, or NULL. */
#ifndef SF_REPLAY_VALIDATE_RUN_RESULT_H
#define SF_REPLAY_VALIDATE_RUN_RESULT_H

#include "replay/validate/plan.h"

#define SF_FAILURES_PACK "failures.pack"

bool sf_has_reached(const struct sf_run *run, json_object *output);
bool sf_has_wrong_walk(json_object *output);

/* Also notes its findings, and removes its folder unless that holds something to look into. */
struct sf_json sf_run_result(struct sf_validation *validation, const struct sf_run *run,
                             const struct sf_child *child, json_object *output);

/* Counts, by kind of code, the walks of these results that found no unwind rule. */
struct sf_json sf_unresolved_code(json_object *results);

#endif

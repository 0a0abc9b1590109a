/* What `verify --step` stepped through, as text and as JSON. */
#ifndef SF_REPLAY_CHECK_COVERAGE_REPORT_H
#define SF_REPLAY_CHECK_COVERAGE_REPORT_H

#include "oracle/judge/coverage.h"
#include "replay/read/base/json.h"

/* Prints the share of each kind of code to standard output. */
void sf_coverage_print(const struct sf_coverage *coverage);

/* Adds "bursts", "stepped": [{"code", "steps", "judged", "pcs"}], and "judged_in". */
void sf_coverage_add_json(const struct sf_coverage *coverage, struct sf_json *report);

#endif

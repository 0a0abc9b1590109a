/* A scorecard as text and as JSON. */
#ifndef SF_REPLAY_CHECK_SCORE_REPORT_H
#define SF_REPLAY_CHECK_SCORE_REPORT_H

#include "oracle/judge/scorecard.h"
#include "replay/read/base/json.h"

/* "surefoot", "agct" or "guest". */
const char *sf_graded_name(enum sf_graded walker);

uint64_t sf_score_total(const struct sf_scorecard *scorecard, enum sf_graded walker);

/* 0 if the whole is. */
double sf_percent(uint64_t part, uint64_t whole);

/* Prints counts by verdict and by distinct pc, then the commonest causes, to standard output.
 * `unit` is what was counted, such as "snapshots". */
void sf_score_print(const struct sf_scorecard *scorecard, const char *unit);

/* {"schema": 1, "walkers": {...}}, to which a command adds its own members. */
struct sf_json sf_score_json(const struct sf_scorecard *scorecard);

#endif

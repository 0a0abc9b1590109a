/* A scorecard as text and as JSON. */
#ifndef SF_REPLAY_CHECK_SCORE_REPORT_H
#define SF_REPLAY_CHECK_SCORE_REPORT_H

#include "oracle/judge/scorecard.h"
#include "replay/read/base/json.h"

/* "surefoot", "agct" or "guest". */
const char *sf_graded_name(enum sf_graded walker);

/* sf_rank_name(), in words. */
const char *sf_rank_title(enum sf_rank rank);

/* Adds "verdict", and "kind", which is null unless that is wrong. */
void sf_json_add_rank(struct sf_json *object, enum sf_rank rank);

/* An object with a count for each verdict and "wrong_kinds"; and one count of such an object. */
struct sf_json sf_counts_json(const uint64_t counts[SF_RANK_COUNT]);
uint64_t sf_json_count(json_object *counts, enum sf_rank rank);

uint64_t sf_score_total(const struct sf_scorecard *scorecard, enum sf_graded walker);

/* 0 if the whole is. */
double sf_percent(uint64_t part, uint64_t whole);

/* Prints counts by verdict and by distinct pc, then the commonest causes, to standard output.
 * `unit` is what was counted, such as "snapshots". */
void sf_score_print(const struct sf_scorecard *scorecard, const char *unit);

/* To standard output: the cause, and after it the kind of a wrong walk. */
void sf_print_cause(const struct sf_judgement *judgement);

/* The last line. `reason` may be empty. */
void sf_print_outcome(bool passed, const char *reason);

/* {"schema": 1, "walkers": {...}}, to which a command adds its own members. */
struct sf_json sf_score_json(const struct sf_scorecard *scorecard);

#endif

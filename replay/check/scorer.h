/* Walks a snapshot, grades that walk and the recorded ones (AGCT's and a guest's) against the
 * oracles' stacks, and counts the verdicts. */
#ifndef SF_REPLAY_CHECK_SCORER_H
#define SF_REPLAY_CHECK_SCORER_H

#include "oracle/judge/answers.h"

#define SF_CODE_NAME_SIZE 64

struct sf_scorer {
    struct sf_scorecard *scorecard;
    struct sf_grader grader;
    struct sf_trace trace;          /* of the latest snapshot */
    struct sf_readings readings;    /* of the latest snapshot, if it has stored none */
    struct sf_fast_path *fast_path; /* NULL unless walks are compared with the reference */
};

struct sf_grades {
    bool is_graded[SF_GRADED_COUNT];
    bool is_new[SF_GRADED_COUNT]; /* the first such verdict at this pc */
    struct sf_grade of[SF_GRADED_COUNT];
    struct sf_comparison comparison;
    bool is_early_difference;     /* one of those that the scorecard lists */
    char code[SF_CODE_NAME_SIZE]; /* what kind of code the thread is in */
};

/* Each returns false if memory ran out. */
bool sf_scorer_init(struct sf_scorer *scorer, struct sf_scorecard *scorecard);
void sf_scorer_deinit(struct sf_scorer *scorer);

/* From now on, compares the walks of this walker with the reference. Stop before destroying it. */
bool sf_scorer_start_comparing(struct sf_scorer *scorer, struct sf_walker *walker,
                               struct sf_error *error);
void sf_scorer_stop_comparing(struct sf_scorer *scorer);

/* Walks the snapshot, and grades that walk and the recorded ones. Counts nothing. */
bool sf_scorer_grade(struct sf_scorer *scorer, struct sf_walker *walker,
                     const struct sf_snapshot *snapshot, struct sf_grades *grades);

/* Grades scorer->trace, whichever walker filled it in. `lists` has the SF_CLAIM bits for the kinds
 * of frame that this walker reports. */
bool sf_scorer_grade_trace(struct sf_scorer *scorer, struct sf_walker *walker,
                           const struct sf_snapshot *snapshot, uint32_t lists,
                           struct sf_grade *grade);

void sf_scorer_count(struct sf_scorer *scorer, const struct sf_snapshot *snapshot,
                     struct sf_grades *grades);

#endif

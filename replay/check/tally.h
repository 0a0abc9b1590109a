/* Walks snapshots, grades every walker on them, and keeps the score. */
#ifndef SF_REPLAY_CHECK_TALLY_H
#define SF_REPLAY_CHECK_TALLY_H

#include "judge/answers.h"

#define SF_CODE_NAME_SIZE 64

struct sf_tally {
    struct sf_scorecard *scorecard;
    struct sf_grader grader;
    struct sf_trace trace; /* of the latest snapshot */
};

struct sf_grades {
    bool is_graded[SF_GRADED_COUNT];
    bool is_new[SF_GRADED_COUNT]; /* the first such verdict at this pc */
    struct sf_grade of[SF_GRADED_COUNT];
    char code[SF_CODE_NAME_SIZE]; /* what kind of code the thread is in */
};

/* Each returns false if memory ran out. */
bool sf_tally_init(struct sf_tally *tally, struct sf_scorecard *scorecard);
void sf_tally_deinit(struct sf_tally *tally);

/* Walks the snapshot, and grades that walk and the recorded ones. Counts nothing. */
bool sf_tally_grade(struct sf_tally *tally, struct sf_walker *walker,
                    const struct sf_snapshot *snapshot, struct sf_grades *grades);

/* Grades tally->trace, whoever filled it in, on the frames that `lists` names. */
bool sf_tally_grade_trace(struct sf_tally *tally, struct sf_walker *walker,
                          const struct sf_snapshot *snapshot, uint32_t lists,
                          struct sf_grade *grade);

void sf_tally_count(struct sf_tally *tally, const struct sf_snapshot *snapshot,
                    struct sf_grades *grades);

#endif

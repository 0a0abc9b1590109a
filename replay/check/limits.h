/* What fails a walker. `check`, `verify` and `validate` all go by these. */
#ifndef SF_REPLAY_CHECK_LIMITS_H
#define SF_REPLAY_CHECK_LIMITS_H

#include "oracle/judge/scorecard.h"

struct sf_limits {
    bool is_strict; /* position alone fails a guest too */
    bool has_max_incomplete;
    double max_incomplete; /* a percentage: of the guest's walks, or with no guest of Surefoot's */
};

/* The worst that one walk may be, unless a baseline says otherwise. AGCT's may be anything. */
enum sf_rank sf_worst_allowed(const struct sf_limits *limits, enum sf_graded walker);

struct sf_answer_counts {
    uint64_t total, incomplete;
    uint64_t answered; /* whole walks that have a Java frame */
};

struct sf_answer_counts sf_answer_counts_of(const struct sf_scorecard *scorecard,
                                            enum sf_graded walker);

/* Each gives the reason if it returns false. */
bool sf_ever_answers(enum sf_graded walker, struct sf_answer_counts counts, struct sf_error *why);
bool sf_is_within_limit(const struct sf_limits *limits, enum sf_graded walker,
                        struct sf_answer_counts counts, struct sf_error *why);

#endif

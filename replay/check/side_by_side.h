/* Shows a walk beside the truth that it was judged against. */
#ifndef SF_REPLAY_CHECK_SIDE_BY_SIDE_H
#define SF_REPLAY_CHECK_SIDE_BY_SIDE_H

#include "judge/answers.h"

/* The walk is either a trace with the walker that can name it, or a recorded answer. */
struct sf_shown_walk {
    const char *title;
    struct sf_walker *walker;
    const struct sf_trace *trace;
    const struct sf_answer *answer;
    bool in_full; /* not just the frames around the first difference */
};

/* Prints to standard output. Where no answer shows the walk wrong, the first truth is shown. */
void sf_print_side_by_side(const struct sf_shown_walk *walk, const struct sf_snapshot *snapshot,
                           const struct sf_grade *grade);

#endif

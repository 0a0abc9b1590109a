/* Prints a walk and the true stack that it was judged against, in two columns. */
#ifndef SF_REPLAY_CHECK_SIDE_BY_SIDE_H
#define SF_REPLAY_CHECK_SIDE_BY_SIDE_H

#include "oracle/judge/answers.h"

/* Either a trace with the walker that can name its frames, or a walk that the pack has recorded
 * (`answer`). */
struct sf_shown_walk {
    const char *title;
    struct sf_walker *walker;
    const struct sf_trace *trace;
    const struct sf_answer *answer;
    bool in_full; /* not just the frames around the first difference */
};

/* Prints to standard output. If no oracle's stack contradicts the walk, the first oracle's is
 * shown. */
void sf_print_side_by_side(const struct sf_shown_walk *walk, const struct sf_snapshot *snapshot,
                           const struct sf_grade *grade);

#endif

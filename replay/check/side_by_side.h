/* A walk and the true stack that it was judged against, in two columns. */
#ifndef SF_REPLAY_CHECK_SIDE_BY_SIDE_H
#define SF_REPLAY_CHECK_SIDE_BY_SIDE_H

#include "oracle/judge/answers.h"
#include "replay/read/base/json.h"

#include <stdio.h>

/* Either a trace with the walker that can name its frames, or a walk that the pack has recorded
 * (`answer`). */
struct sf_shown_walk {
    const char *title;
    struct sf_walker *walker;
    const struct sf_trace *trace;
    const struct sf_answer *answer;
    bool in_full; /* not just the frames around the differences */
};

/* {"walker", "source", "note", "rows"}. A row is {"walk", "truth", "mark"}, where the mark is
 * "first" for the first difference, "differs" for a later one, or null; or it is {"left_out":
 * COUNT}. If no oracle's stack contradicts the walk, the first oracle's is shown. */
struct sf_json sf_side_by_side(const struct sf_shown_walk *walk, const struct sf_snapshot *snapshot,
                               const struct sf_grade *grade);

void sf_write_side_by_side(FILE *stream, json_object *stacks);

/* Both of the above, to standard output. */
void sf_print_side_by_side(const struct sf_shown_walk *walk, const struct sf_snapshot *snapshot,
                           const struct sf_grade *grade);

#endif

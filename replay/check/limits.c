#include "replay/check/limits.h"

#include "replay/check/score_report.h"
#include "walker/api/base.h"

#include <inttypes.h>

enum sf_rank sf_worst_allowed(const struct sf_limits *limits, enum sf_graded walker)
{
    if (walker == SF_GRADED_AGCT)
        return SF_RANK_FALSE_FRAME;
    return walker == SF_GRADED_GUEST && !limits->is_strict ? SF_RANK_POSITION : SF_RANK_INCOMPLETE;
}

struct sf_answer_counts sf_answer_counts_of(const struct sf_scorecard *scorecard,
                                            enum sf_graded walker)
{
    return (struct sf_answer_counts){sf_score_total(scorecard, walker),
                                     scorecard->verdicts[walker][SF_VERDICT_INCOMPLETE],
                                     scorecard->whole_java_stacks[walker]};
}

bool sf_ever_answers(enum sf_graded walker, struct sf_answer_counts counts, struct sf_error *why)
{
    return !counts.incomplete || counts.answered ||
           sf_fail(why, "%s never answers: none of its %" PRIu64 " walks is a whole Java stack",
                   sf_graded_name(walker), counts.total);
}

bool sf_is_within_limit(const struct sf_limits *limits, enum sf_graded walker,
                        struct sf_answer_counts counts, struct sf_error *why)
{
    double percent = sf_percent(counts.incomplete, counts.total);
    return !limits->has_max_incomplete || percent <= limits->max_incomplete ||
           sf_fail(why,
                   "%s is incomplete in %" PRIu64 " of %" PRIu64
                   " walks (%.2f%%), and the limit is %g%%",
                   sf_graded_name(walker), counts.incomplete, counts.total, percent,
                   limits->max_incomplete);
}

/* Tells a false frame from a missing one, and both from a difference of position. */
#ifndef SF_ORACLE_JUDGE_WRONG_KIND_H
#define SF_ORACLE_JUDGE_WRONG_KIND_H

#include "oracle/judge/judge.h"

/* Sets the kind of a judgement that is wrong. Where the first difference would mislead, as when a
 * dropped frame makes the next one look false, it replaces the cause too. */
void sf_find_wrong_kind(const struct sf_account *walk, const struct sf_account *truths,
                        size_t truth_count, struct sf_judgement *judgement);

#endif

/* Puts the frames of a walk and of a truth in rows, so that a frame which both have is in one. */
#ifndef SF_REPLAY_CHECK_ALIGNMENT_H
#define SF_REPLAY_CHECK_ALIGNMENT_H

#include "oracle/judge/judge.h"
#include "walker/api/base.h"

#define SF_NO_CLAIM SIZE_MAX

struct sf_aligned_row {
    size_t walk, truth; /* the index of a claim, or SF_NO_CLAIM */
    bool differs;       /* the two disagree, or one side lacks the frame and has no hole for it */
};

struct sf_alignment {
    SF_ARRAY(struct sf_aligned_row) rows;
};

/* Every claim gets a row, in order. In recursion a difference could stand at several depths: it
 * stands at the deepest, or with `differs_on_top` at the top. False if memory ran out. The caller
 * frees the rows. */
bool sf_align(const struct sf_account *walk, const struct sf_account *truth, bool differs_on_top,
              struct sf_alignment *alignment);

#endif

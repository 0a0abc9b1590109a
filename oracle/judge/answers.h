/* The oracles' answers as a pack stores them, and the judging of a snapshot against them. */
#ifndef SF_JUDGE_ANSWERS_H
#define SF_JUDGE_ANSWERS_H

#include "judge/judge.h"

/* The flags of a struct sf_answer; the numbers are part of the pack format. The low bits are the
 * account's `lists`, and a frame's flags are an enum sf_claim_flag. */
enum sf_answer_flag {
    /* A walker's answer, untouched: graded, and never taken as truth. Where AGCT's may serve as
     * truth, the snapshot holds it a second time, less whatever evidence has refuted. */
    SF_ANSWER_GRADED = 1 << 4,
    SF_ANSWER_GUEST = 1 << 5,   /* with GRADED: from the walker named by --walker, not AGCT */
    SF_ANSWER_REFUTED = 1 << 6, /* with GRADED: evidence shows it false; the note says which */
};

#endif

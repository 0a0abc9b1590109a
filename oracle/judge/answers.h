/* The oracles' answers as a pack stores them, and the judging of a snapshot against them. */
#ifndef SF_ORACLE_JUDGE_ANSWERS_H
#define SF_ORACLE_JUDGE_ANSWERS_H

#include "oracle/judge/names.h"
#include "oracle/judge/readings.h"
#include "oracle/judge/scorecard.h"
#include "oracle/judge/stored_listings.h"
#include "walker/api/base.h"

/* The flags of a struct sf_answer; the numbers are part of the pack format. The low bits are the
 * account's `lists`, and a frame's flags are an enum sf_claim_flag. A reading's status is its
 * `replaces`. */
enum sf_answer_flag {
    /* A walker's answer, untouched: graded, and never taken as truth. Where AGCT's may serve as
     * truth, the snapshot holds it a second time, less whatever evidence has refuted. */
    SF_ANSWER_GRADED = 1 << 4,
    SF_ANSWER_GUEST = 1 << 5,   /* with GRADED: from the walker named by --walker, not AGCT */
    SF_ANSWER_REFUTED = 1 << 6, /* with GRADED: evidence shows it false; the note says which */
};

struct sf_grade {
    struct sf_judgement judgement;       /* its `truth` points into the grader: use the one below */
    const struct sf_answer *truth;       /* if wrong: the answer that says so, if one does */
    struct sf_misdescribed misdescribed; /* Surefoot's walk alone */
};

/* How fully its source spells names. */
enum sf_name_detail sf_detail_of_answer(const struct sf_answer *answer);

/* `claims` needs room for the answer's frames. */
struct sf_account sf_account_of_answer(const struct sf_answer *answer, enum sf_name_detail detail,
                                       struct sf_claim *claims);

/* Names a Java frame, as sf_describe() does. */
typedef void sf_frame_namer(void *context, const struct sf_frame *frame, bool wants_line,
                            struct sf_description *names);

/* Scratch space for judging one snapshot. Zero-initialise one to start. */
struct sf_grader {
    SF_ARRAY(struct sf_claim) claims;
    SF_ARRAY(struct sf_account) truths;
    sf_method_key_fn *full_key; /* if set, a quicker way than naming a frame */
    void *full_key_context;
    const struct sf_account *readings; /* for a snapshot that has none among its answers */
    size_t reading_count;              /* at most SF_MAX_READINGS */
};

void sf_grader_deinit(struct sf_grader *grader);

/* For `lists`: the walk's Java frames are on a stack of their own, as in Zero, so none is physical.
 */
#define SF_JAVA_IS_APART (1U << 8)

/* Judges a walk against the snapshot's answers, on the frames that `lists` names. False if memory
 * ran out. */
bool sf_grade_trace(struct sf_grader *grader, const struct sf_snapshot *snapshot,
                    const struct sf_trace *trace, uint32_t lists, sf_frame_namer *namer,
                    void *context, struct sf_grade *grade);

/* The snapshot's answer from SF_GRADED_AGCT or SF_GRADED_GUEST, or NULL. */
const struct sf_answer *sf_graded_answer(const struct sf_snapshot *snapshot, enum sf_graded walker);

/* Judges such an answer against the others. False if memory ran out. */
bool sf_grade_answer(struct sf_grader *grader, const struct sf_snapshot *snapshot,
                     const struct sf_answer *answer, struct sf_grade *grade);

const char *sf_source_name(enum sf_source source);

#endif

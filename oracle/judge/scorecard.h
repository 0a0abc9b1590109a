/* Counts of verdicts. A scorecard holds no pointer and starts as zeros, so it can live in memory
 * shared with a process that may crash. Any thread or signal handler may add to it. */
#ifndef SF_ORACLE_JUDGE_SCORECARD_H
#define SF_ORACLE_JUDGE_SCORECARD_H

#include <stdatomic.h>

#include "oracle/judge/fast_path.h"
#include "oracle/judge/judge.h"

enum sf_graded {
    SF_GRADED_SUREFOOT,
    SF_GRADED_AGCT,
    SF_GRADED_GUEST, /* the one named by --walker */
    SF_GRADED_COUNT,
};

#define SF_SCORECARD_CAUSES 4096
#define SF_SCORECARD_PCS (1U << 21)
#define SF_SCORECARD_DIFFERENCES 5

struct sf_cause_count {
    _Atomic uint64_t key; /* 0 while the slot is free */
    _Atomic uint64_t count;
    _Atomic uint64_t pcs; /* pcs whose first such verdict had this cause */
    uint64_t first_pc;
    uint8_t walker; /* enum sf_graded */
    uint8_t rank;   /* enum sf_rank */
    char code[64];
    char cause[126];
};

/* Comparisons of the accelerated walker with the reference. */
struct sf_fast_path_count {
    _Atomic uint64_t compared, differ;
    struct sf_difference {
        uint64_t pc;
        char cause[64];
    } first[SF_SCORECARD_DIFFERENCES];
};

struct sf_scorecard {
    _Atomic uint64_t verdicts[SF_GRADED_COUNT][SF_VERDICT_COUNT];
    _Atomic uint64_t wrong_kinds[SF_GRADED_COUNT][SF_WRONG_KIND_COUNT];
    _Atomic uint64_t whole_java_stacks[SF_GRADED_COUNT]; /* 0 for a walker that never answers */
    _Atomic uint64_t unlisted;         /* verdicts whose cause or pc did not fit in the tables */
    _Atomic uint64_t steps_not_judged; /* stepped instructions at which no walker was asked */
    struct {
        _Atomic uint64_t walked, compared;
    } physical_frames; /* of Surefoot's walks */
    struct {
        _Atomic uint64_t packs, snapshots;
    } guest_skipped; /* for another processor than an in-process walker's */
    struct sf_fast_path_count fast_path;
    struct sf_cause_count causes[SF_SCORECARD_CAUSES];
    _Atomic uint64_t pcs[SF_SCORECARD_PCS]; /* a pc, and a bit for each rank seen there */
};

/* `code` is the kind of code at `pc`, such as "nmethod" or "interpreter". Returns true the first
 * time that this walker gets this rank at this pc: the moment to keep a snapshot. */
bool sf_scorecard_add(struct sf_scorecard *scorecard, enum sf_graded walker,
                      const struct sf_judgement *judgement, const char *code, uint64_t pc);

/* Returns true for one of the first differences: the moment to keep a snapshot. */
bool sf_scorecard_add_comparison(struct sf_scorecard *scorecard, struct sf_comparison comparison,
                                 uint64_t pc);

void sf_scorecard_count(const struct sf_scorecard *scorecard, enum sf_graded walker,
                        uint64_t counts[SF_RANK_COUNT]);

/* Counts each distinct pc once, under the worst rank that the walker got there. */
void sf_scorecard_count_pcs(const struct sf_scorecard *scorecard, enum sf_graded walker,
                            uint64_t counts[SF_RANK_COUNT]);

#endif

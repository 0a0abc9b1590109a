/* Which code was stepped. Like a scorecard, it holds no pointer and starts as zeros, so that it can
 * live in memory shared with the recorder. */
#ifndef SF_ORACLE_JUDGE_COVERAGE_H
#define SF_ORACLE_JUDGE_COVERAGE_H

#include <stdbool.h>
#include <stdint.h>

#define SF_COVERAGE_ROUTINES 2048

struct sf_routine_coverage {
    char name[64]; /* empty while the slot is free */
    uint64_t steps;
    uint64_t judged; /* steps whose truth was known */
    uint64_t pcs;
};

/* Hard cases that have no routine of their own. */
enum sf_situation {
    SF_ON_PRIMORDIAL_THREAD,
    SF_AFTER_POP_FRAME,
    SF_SITUATION_COUNT,
};

struct sf_coverage {
    _Atomic uint64_t bursts;
    uint64_t judged_in[SF_SITUATION_COUNT]; /* steps */
    struct sf_routine_coverage routines[SF_COVERAGE_ROUTINES];
};

/* One thread at a time. Safe in a signal handler. NULL if the table is full. */
struct sf_routine_coverage *sf_coverage_add(struct sf_coverage *coverage, const char *name,
                                            bool is_new_pc);

#endif

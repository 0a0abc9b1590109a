/* How far AGCT's answer is believed, by where its walk starts. ci/agct-trust measures each place
 * against the stepping oracle. No walker is consulted. */
#ifndef SF_ORACLE_SAMPLE_AGCT_TRUST_H
#define SF_ORACLE_SAMPLE_AGCT_TRUST_H

#include "surefoot.h"

enum sf_trust {
    SF_TRUST_NOTHING,
    SF_TRUST_ALL_BUT_TOP_BCI,
    SF_TRUST_ALL,
};

struct sf_agct_start {
    enum sf_trust trust;
    const char *place; /* static, and the cause of a sample that is left unjudged */
};

void sf_agct_trust_init(void);

/* For the calling thread, interrupted with these registers. Safe in a signal handler. */
struct sf_agct_start sf_agct_start(const struct sf_registers *registers);

#endif

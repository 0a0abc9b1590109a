/* The truth about the Java frames of a sample: AGCT's answer where that is trusted, and JVMTI's
 * inline chain. An answer is taken or left, never mended. No walker is consulted. */
#ifndef SF_ORACLE_SAMPLE_JAVA_TRUTH_H
#define SF_ORACLE_SAMPLE_JAVA_TRUTH_H

#include "oracle/protocol/shared.h"

#define SF_MAX_INLINE_DEPTH 128

struct sf_java_truth {
    struct sf_account from_agct;    /* only a hole, with a cause, if it is not believed */
    struct sf_account inline_chain; /* of the instruction at the pc, if any; then a hole */
    struct sf_claim agct_claims[SF_PROBE_MAX_FRAMES + 1];
    struct sf_claim chain_claims[SF_MAX_INLINE_DEPTH + 1];
};

/* `agct` is what AGCT said of these registers, in the calling thread's signal handler. */
void sf_java_truth(const struct sf_registers *registers, const struct sf_account *agct,
                   struct sf_java_truth *truth);

#endif

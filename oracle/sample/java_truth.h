/* The truth about the Java frames of a sample: AGCT's answer, less whatever evidence refutes, and
 * with JVMTI's records where AGCT is known to pick the wrong one. No walker is consulted.
 * docs/oracles.md lists the evidence. */
#ifndef SF_ORACLE_SAMPLE_JAVA_TRUTH_H
#define SF_ORACLE_SAMPLE_JAVA_TRUTH_H

#include "oracle/jvm/agct.h"
#include "oracle/jvm/native_truth.h"

#define SF_MAX_INLINE_DEPTH 128

struct sf_java_truth {
    struct sf_account account; /* its cause is the evidence, if there was any */
    const char *refutation;    /* why AGCT's own answer is false, or NULL */
    size_t confirmed;          /* frames on top that JVMTI's record confirms */
    struct sf_claim claims[SF_PROBE_MAX_FRAMES + SF_MAX_INLINE_DEPTH + 2];
    struct sf_agct_buffer second_answer;
};

void sf_java_truth_init(void);

/* `agct` is what AGCT said of `context`, in the calling thread's signal handler. */
void sf_java_truth(const ucontext_t *context, const struct sf_account *agct,
                   const struct sf_native_truth *native, struct sf_java_truth *truth);

/* JVMTI's inline chain for the instruction at `pc`, then a hole; or only a hole. `claims` needs
 * room for SF_MAX_INLINE_DEPTH + 1. */
struct sf_account sf_inline_truth(uint64_t pc, struct sf_claim *claims);

#endif

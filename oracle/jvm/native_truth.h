/* libunwind's account of the C and C++ frames on top of the calling thread's stack. */
#ifndef SF_ORACLE_JVM_NATIVE_TRUTH_H
#define SF_ORACLE_JVM_NATIVE_TRUTH_H

#include "oracle/judge/judge.h"

#include <ucontext.h>

#define SF_MAX_NATIVE_FRAMES 1024

struct sf_native_truth {
    /* Runs as far as the first frame of generated code, and has no cause if it reached the root. */
    struct sf_account account;
    struct sf_claim claims[SF_MAX_NATIVE_FRAMES + 1];
    uint64_t fps[SF_MAX_NATIVE_FRAMES]; /* the frame pointer register of each */
    bool reached_generated_code;
    struct sf_registers generated; /* if so, its pc, sp, fp and bytecode pointer */
    bool is_caller;                /* and whether that pc is a return address */
};

/* For a signal handler. It gives only a hole if it cannot get the dynamic loader's lock. */
void sf_native_truth(const ucontext_t *context, struct sf_native_truth *truth);

/* The same from an older frame of that stack, given its return address, sp and fp. Where libunwind
 * fails on AArch64, frame records give the pcs alone. */
void sf_native_truth_of_caller(const struct sf_registers *caller, struct sf_native_truth *truth);

#endif

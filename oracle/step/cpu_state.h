/* A thread between two instructions, and what the next one will do to its frames. */
#ifndef SF_ORACLE_STEP_CPU_STATE_H
#define SF_ORACLE_STEP_CPU_STATE_H

#include "oracle/step/code_position.h"

enum sf_step_effect {
    SF_EFFECT_NONE,
    SF_EFFECT_CALL,
    SF_EFFECT_RETURN,
    SF_EFFECT_INDIRECT_JUMP,
    SF_EFFECT_SET_FP,    /* from sp */
    SF_EFFECT_LEAVE,     /* sets sp from fp */
    SF_EFFECT_LOAD_SP,   /* as when a continuation's entry sp is loaded from the JavaThread */
    SF_EFFECT_LOAD_SLOT, /* a word from below fp */
    SF_EFFECT_SYSCALL,
    SF_EFFECT_FAULT, /* it did not run: the JVM's signal handler chose the next pc */
};

struct sf_cpu_state {
    struct sf_code_position position;
    enum sf_step_effect effect;
    uint64_t sp;
    uint64_t fp;
    uint64_t link; /* where there is a link register */

    /* HotSpot's conventions */
    uint64_t method;       /* rbx or x12: the Method, at an interpreter entry */
    uint64_t bcp;          /* r13 or x22, in the interpreter */
    uint64_t exception_pc; /* rdx or x3: the throwing pc, at a handler look-up stub */
};

#endif

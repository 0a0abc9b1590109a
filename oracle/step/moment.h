/* A thread between two instructions, and what the next one will do to its frames. */
#ifndef SF_ORACLE_STEP_MOMENT_H
#define SF_ORACLE_STEP_MOMENT_H

#include "oracle/step/site.h"

enum sf_effect {
    SF_EFFECT_NONE,
    SF_EFFECT_CALL,
    SF_EFFECT_RETURN,
    SF_EFFECT_INDIRECT_JUMP,
    SF_EFFECT_SET_FP,  /* from sp */
    SF_EFFECT_LEAVE,   /* sets sp from fp */
    SF_EFFECT_LOAD_SP, /* from a field of the thread, as far as one instruction can show */
    SF_EFFECT_SYSCALL,
    SF_EFFECT_FAULT, /* it did not run: the JVM's signal handler chose the next pc */
};

struct sf_moment {
    struct sf_site site;
    enum sf_effect effect;
    uint64_t sp;
    uint64_t fp;
    uint64_t link; /* where there is a link register */

    /* HotSpot's conventions */
    uint64_t method;       /* at an entry of the interpreter */
    uint64_t bcp;          /* in the interpreter */
    uint64_t exception_pc; /* where an exception was raised, at a stub that catches it */
};

#endif

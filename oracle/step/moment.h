/* A thread between two instructions, and what the next one will do to its frames. */
#ifndef SF_STEP_MOMENT_H
#define SF_STEP_MOMENT_H

#include <ucontext.h>

#include "step/site.h"

enum sf_effect {
    SF_EFFECT_NONE,
    SF_EFFECT_CALL,
    SF_EFFECT_RETURN,
    SF_EFFECT_INDIRECT_JUMP,
    SF_EFFECT_SET_FP, /* mov rbp, rsp */
    SF_EFFECT_LEAVE,
    SF_EFFECT_SYSCALL,
    SF_EFFECT_FAULT, /* it did not run: the JVM's signal handler chose the next pc */
};

struct sf_moment {
    struct sf_site site;
    enum sf_effect effect;
    uint64_t sp;
    uint64_t fp;
    uint64_t method;       /* rbx: the Method, at an entry of the interpreter */
    uint64_t exception_pc; /* rdx: where an exception was raised, at a stub that catches it */
    uint64_t bcp;          /* r13: the interpreter's bytecode pointer */
};

struct sf_moment sf_moment_of(const ucontext_t *context);

enum sf_effect sf_effect_at(uint64_t pc);

/* Whether the code begins by saving and setting the frame pointer. */
bool sf_links_frame_at(uint64_t pc);

#endif

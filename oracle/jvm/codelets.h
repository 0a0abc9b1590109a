/* The InterpreterCodelets of this process's JVM. */
#ifndef SF_ORACLE_JVM_CODELETS_H
#define SF_ORACLE_JVM_CODELETS_H

#include "surefoot.h"

struct sf_own_codelet {
    uint64_t start, end; /* its header included */
    const char *description;
    int32_t bytecode; /* for a bytecode's template, that bytecode; else -1 */
};

/* Call at VMInit. A JVM without a template interpreter has no codelets. */
void sf_codelets_init(void);

/* Safe in a signal handler. False outside the interpreter. */
bool sf_own_codelet_at(uint64_t pc, struct sf_own_codelet *codelet);

#endif

/* Says where in the code a walk went wrong, and how. Safe in a signal handler. */
#ifndef SF_ORACLE_STEP_BLAME_H
#define SF_ORACLE_STEP_BLAME_H

#include "oracle/judge/judge.h"

struct sf_code_name {
    char text[64]; /* "nmethod", "interpreter: athrow", "stub: I2C/C2I adapters", "native: free" */
    uint64_t offset; /* from the start of that routine */
};

struct sf_code_name sf_name_code(uint64_t pc);

/* "nmethod", "native wrapper", "interpreter", "stub" or "native" */
const char *sf_kind_of_code(uint64_t pc);

/* The pc of the frame that the walker misread, or failed to get past; `pc` if there is none. */
uint64_t sf_blame(const struct sf_account *walk, const struct sf_judgement *judgement, uint64_t pc);

/* One line: the verdict, the code to blame, and the first frames that differ. */
void sf_describe_failure(const struct sf_account *walk, const struct sf_judgement *judgement,
                         uint64_t pc, char *out, size_t size);

#endif

/* The walker's reasoning about one instruction, for tools that show or count it. */
#ifndef SF_CORE_INSPECT_H
#define SF_CORE_INSPECT_H

#include "core/walk/rule.h"

struct sf_inspection {
    /* "nmethod", "native wrapper", "interpreter", "adapter", "stub", "native" or "unknown" */
    const char *code_kind;
    uint64_t code_start, code_end; /* the routine around the pc: decoding may begin at its start */
    struct sf_rule rule;
    struct sf_location method; /* in the interpreter */
    enum sf_place place;
    enum sf_found_by found_by;
    uint32_t length; /* of the instruction; 0 if its bytes are missing or undecodable */
    char text[192];  /* its disassembly */
};

/* Treats `pc` as the next instruction to run. */
void sf_inspect(struct sf_walker *walker, uint64_t pc, struct sf_inspection *inspection);

#endif

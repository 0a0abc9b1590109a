/* Reduces a DWARF expression to a location, by evaluating it with registers as unknowns. */
#ifndef SF_CORE_UNWIND_EXPRESSION_H
#define SF_CORE_UNWIND_EXPRESSION_H

#include "walker/core/base/rule.h"

/* Where the expression is evaluated. */
struct sf_expression_site {
    enum sf_arch arch;
    const struct sf_memory *memory; /* that holds the expression */
    uint64_t pc;
    bool used_pc; /* set if a result holds only for this pc, as in the PLT */
};

/* What an expression computes. Those for a register start with the CFA on their stack. */
enum sf_expression_kind {
    SF_EXPRESSION_CFA,
    SF_EXPRESSION_VALUE,
    SF_EXPRESSION_ADDRESS,
};

/* `block` is the address of its length. SF_LOCATION_UNKNOWN for what a location cannot say. */
struct sf_location sf_expression_location(struct sf_expression_site *site, uint64_t block,
                                          enum sf_expression_kind kind);

#endif

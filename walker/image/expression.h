/* Reduces a DWARF expression to a location, by evaluating it with registers as unknowns. */
#ifndef SF_IMAGE_EXPRESSION_H
#define SF_IMAGE_EXPRESSION_H

#include "walker/core/base/rule.h"

#include <elfutils/libdw.h>

/* Where the expression is evaluated. */
struct sf_expression_site {
    enum sf_arch arch;
    uint64_t pc;
    bool used_pc; /* set if a result holds only for this pc, as in the PLT */
};

/* Each returns SF_LOCATION_UNKNOWN for what a struct sf_location cannot say. */

/* For the CFA, whose expression computes the value. */
struct sf_location sf_expression_value(struct sf_expression_site *site, const Dwarf_Op *ops,
                                       size_t count);

/* For a register, whose expression says where the value is. */
struct sf_location sf_expression_location(struct sf_expression_site *site, const Dwarf_Op *ops,
                                          size_t count);

#endif

/* Native modules as a walk sees them: sorted tables, built elsewhere and only read here. */
#ifndef SF_CORE_MODULES_H
#define SF_CORE_MODULES_H

#include "walker/core/base/memory.h"
#include "walker/core/base/rule.h"

/* rules[rule] holds from `start` up to `end`, both offsets from the module's base. */
struct sf_unwind_row {
    uint32_t start;
    uint32_t end;
    uint32_t rule;
};

struct sf_symbol {
    uint32_t start; /* offset from the module's base */
    uint32_t size;
    const char *name; /* mangled */
};

struct sf_module {
    const char *name; /* the file's base name, never a path */
    uint64_t base;    /* what the loader added to the file's addresses */
    uint64_t start, end;
    uint64_t code_start, code_end; /* executable part */
    uint64_t data_start, data_end; /* writable part, .bss included */

    /* The tables may cover only part of the module. Each is sorted by `start`. */
    const struct sf_unwind_row *rows;
    size_t row_count;
    const struct sf_rule *rules;
    size_t rule_count;
    const struct sf_symbol *functions;
    size_t function_count;

    /* The exported gHotSpotVM* variables: empty except in libjvm. In any order. */
    const struct sf_symbol *variables;
    size_t variable_count;
};

struct sf_modules {
    const struct sf_module *items; /* sorted by `start` */
    size_t count;
    /* The width of the process's addresses, above which AArch64 signs them; 0 if not known. */
    unsigned address_bits;
};

/* Each returns NULL where there is none. */
const struct sf_module *sf_module_at(const struct sf_modules *modules, uint64_t address);
const struct sf_module *sf_module_of_jvm(const struct sf_modules *modules);
const struct sf_rule *sf_module_rule(const struct sf_module *module, uint64_t address);
const struct sf_symbol *sf_module_function(const struct sf_module *module, uint64_t address);

/* An address in a native frame's function. A return address may lie just past its end. */
static inline uint64_t sf_pc_inside(const struct sf_frame *frame)
{
    return frame->flags & SF_FRAME_INTERRUPTED ? frame->pc : frame->pc - 1;
}

/* The bounds of the function at this address; or false, with those of all the code. */
bool sf_module_routine(const struct sf_module *module, uint64_t address, struct sf_range *bounds);

/* The variable's address, or 0. */
uint64_t sf_module_variable(const struct sf_module *module, const char *name);

#endif

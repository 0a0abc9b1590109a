/* Native modules as a walk sees them. They are described elsewhere, and only read here. */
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

/* The search table of an .eh_frame_hdr. */
struct sf_fde_table {
    uint64_t header, entries;
    uint32_t count;
    uint8_t encoding;
};

/* Stands in for that table, for CFI that comes without one. */
struct sf_fde_index {
    struct sf_memory debug_frame; /* that section's bytes; or unset, for the module's .eh_frame */
    const struct sf_fde_place {
        uint32_t start; /* of the function */
        uint32_t fde;
    } * places; /* sorted */
    size_t count;
};

/* Where a module's own unwind tables are, as offsets from its base. Each may be absent. */
struct sf_unwind_tables {
    enum sf_arch arch;
    struct sf_memory file; /* by those offsets; if it is unset, the target's memory is read */
    struct sf_fde_table eh_frame_hdr;
    struct sf_range unwind_info; /* Mach-O's */
    uint64_t eh_frame;           /* to which that refers */
    const struct sf_fde_index *indexes;
    size_t index_count;
};

struct sf_module {
    const char *name; /* the file's base name, never a path */
    uint64_t base;    /* what the loader added to the file's addresses */
    uint64_t start, end;
    uint64_t code_start, code_end; /* executable part */
    uint64_t data_start, data_end; /* writable part, .bss included */

    /* Unless it is 0, the module may be unloaded under a walk: see sf_module_is_loaded(). */
    uint64_t fingerprint;

    /* These may cover only part of the module. Each is sorted by `start`. Rows come from a pack, or
     * are for code that the module's own tables leave out. */
    const struct sf_unwind_row *rows;
    size_t row_count;
    const struct sf_rule *rules;
    size_t rule_count;
    const struct sf_symbol *functions;
    size_t function_count;

    /* The exported gHotSpotVM* variables: empty except in libjvm. In any order. */
    const struct sf_symbol *variables;
    size_t variable_count;

    uint64_t loaders_path; /* the address of the loader's string for it, or 0 */
    struct sf_unwind_tables tables;
};

struct sf_modules {
    const struct sf_module *items; /* sorted by `start` */
    size_t count;
    /* The width of the process's addresses, above which AArch64 signs them; 0 if not known. */
    unsigned address_bits;
    /* Unless it is NULL, a walk calls it for a pc in no loaded module. It may change this list. */
    const struct sf_module *(*discover)(void *context, uint64_t address);
    void *context;
    /* The `read` of the process's view, if each call of it is a system call. */
    bool (*slow_read)(void *context, uint64_t address, void *out, size_t size);
};

/* Each returns NULL where there is none. */
const struct sf_module *sf_module_at(const struct sf_modules *modules, uint64_t address);
const struct sf_module *sf_module_of_jvm(const struct sf_modules *modules);
const struct sf_symbol *sf_module_function(const struct sf_module *module, uint64_t address);

/* An address in a native frame's function. A return address may lie just past its end. */
static inline uint64_t sf_pc_inside(const struct sf_frame *frame)
{
    return frame->flags & SF_FRAME_INTERRUPTED ? frame->pc : frame->pc - 1;
}

/* The bounds of the function at this address; or false, with those of all the code. */
bool sf_module_routine(const struct sf_module *module, uint64_t address, struct sf_range *bounds);

/* Tells the library that is now at the module's address from others that were or will be. */
uint64_t sf_module_fingerprint(const struct sf_module *module, const struct sf_memory *memory);

static inline bool sf_module_is_loaded(const struct sf_module *module,
                                       const struct sf_memory *memory)
{
    return !module->fingerprint || module->fingerprint == sf_module_fingerprint(module, memory);
}

/* The variable's address, or 0. */
uint64_t sf_module_variable(const struct sf_module *module, const char *name);

#endif

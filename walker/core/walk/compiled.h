/* A compiled method, as seen from one pc in it. */
#ifndef SF_CORE_COMPILED_H
#define SF_CORE_COMPILED_H

#include "core/walk/site.h"

/* A handler is a few instructions that lead to a shared stub. */
static inline struct sf_range sf_around_handler(uint64_t handler)
{
    const uint64_t reach = 32;
    return (struct sf_range){handler - reach, handler + reach};
}

struct sf_compiled {
    const struct sf_site_source *source;
    struct sf_nmethod nmethod;
    struct sf_routine routine;
    /* A record describes the code that ends at its pc: the call before a return address, or the
     * instruction about to run. */
    struct sf_record record;
};

/* Fills in the record, once the rest is there. */
bool sf_compiled_find_record(struct sf_compiled *code, uint64_t pc, bool interrupted);

/* The `has_record` of a struct sf_routine whose context is a struct sf_compiled. */
bool sf_compiled_has_record(const void *context, uint64_t pc);

/* The chain that starts at this offset or, for 0, the method alone. It may raise the generation. */
bool sf_compiled_read_chain(const struct sf_compiled *code, uint32_t offset,
                            struct sf_chain *chain);

static inline enum sf_compiler sf_compiler_of(const struct sf_compiled *code)
{
    if (code->nmethod.tier < SF_TOP_TIER)
        return SF_COMPILER_C1;
    return code->source->vm->top_tier_is_jvmci ? SF_COMPILER_JVMCI : SF_COMPILER_C2;
}

/* Caches and returns what sf_calls_find() or, for an interrupted pc, sf_calls_find_ahead() lacks.
 * NULL for any other kind of pc, which needs a site. It may raise the generation. */
struct sf_call *sf_learn_call(const struct sf_site_source *source, uint64_t pc, bool interrupted);

#endif

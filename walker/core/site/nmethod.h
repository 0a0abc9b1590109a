/* A compiled method, as seen from one pc in it. */
#ifndef SF_CORE_SITE_NMETHOD_H
#define SF_CORE_SITE_NMETHOD_H

#include "walker/core/site/site.h"

/* It points into itself, so it cannot be copied. */
struct sf_compiled {
    struct sf_site_analyser *analyser;
    struct sf_nmethod nmethod;
    struct sf_routine routine;
    /* A PcDesc describes the code that ends at its pc: the call before a return address, or the
     * instruction about to run. */
    struct sf_pc_desc pc_desc;
};

/* Fills in all but the PcDesc. */
bool sf_compiled_read(struct sf_site_analyser *analyser, const struct sf_blob *blob,
                      struct sf_compiled *code);

/* Finds the PcDesc for the site's pc, and sets the site's kind, compiler, tier and flags. */
bool sf_compiled_describe(struct sf_compiled *code, struct sf_site *site);

/* Gives the site the inline chain at this scope_decode_offset or, for 0, the method alone. */
bool sf_compiled_read_chain(const struct sf_compiled *code, uint32_t offset, struct sf_site *site);

/* A deopt or exception handler is a few instructions that lead to a shared stub. */
static inline struct sf_range sf_around_handler(uint64_t handler)
{
    const uint64_t reach = 32;
    return (struct sf_range){handler - reach, handler + reach};
}

#endif

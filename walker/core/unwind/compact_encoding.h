/* Apple's compact unwind encodings: 32 bits for a function, which hold only at its calls. */
#ifndef SF_CORE_UNWIND_COMPACT_ENCODING_H
#define SF_CORE_UNWIND_COMPACT_ENCODING_H

#include "walker/core/base/rule.h"

/* Whether the encoding only refers to the function's FDE, by these bits of its offset. */
bool sf_compact_is_dwarf(enum sf_arch arch, uint32_t encoding);
#define SF_COMPACT_FDE_OFFSET 0xffffffU

/* `function` is where the encoding starts to apply, in `memory`. */
struct sf_rule sf_compact_rule(enum sf_arch arch, const struct sf_memory *memory, uint64_t function,
                               uint32_t encoding);

#endif

#ifndef SF_FUZZ_TOOLS_STAND_IN_H
#define SF_FUZZ_TOOLS_STAND_IN_H

#include "corpus/pack/codec.h"
#include "walker/api/base.h"

/* The first bytes of a loaded ELF library with the module's extent and variables, and nothing else.
 * A real libjvm takes longer to copy out of a core than all the rest takes to read. */
struct sf_buffer sf_stand_in(const struct sf_module *module);

#endif

#ifndef SF_FUZZ_TOOLS_CORE_SEED_H
#define SF_FUZZ_TOOLS_CORE_SEED_H

#include "corpus/pack/codec.h"

/* A core small enough to fuzz: two threads that stand in a library which is named libjvm.so. */
struct sf_buffer sf_core_seed(const char *library_path);

#endif

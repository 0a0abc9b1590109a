/* Capstone allocates while it decodes some instructions, which a walk may not. This gives it blocks
 * that take no lock. The setting holds for every user of Capstone in the process. */
#ifndef SF_CORE_CAPSTONE_MEMORY_H
#define SF_CORE_CAPSTONE_MEMORY_H

#include <capstone.h>
#include <stdbool.h>

/* `format` replaces vsnprintf. With NULL, an earlier call's choice stands. */
void sf_capstone_memory_install(cs_vsnprintf_t format);

/* A handle's first decoding allocates a table, and Capstone does not check that it got one. Between
 * these calls, that allocation cannot fail on this thread. */
bool sf_capstone_memory_reserve(void);
void sf_capstone_memory_unreserve(void);

#endif

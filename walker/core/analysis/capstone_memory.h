/* Capstone allocates while it decodes some instructions, which a walk may not. This gives it blocks
 * that take no lock. The setting is Capstone's, and so holds for all of its users in the process.
 */
#ifndef SF_CORE_CAPSTONE_MEMORY_H
#define SF_CORE_CAPSTONE_MEMORY_H

#include <capstone/capstone.h>

/* `format` replaces vsnprintf. With NULL, an earlier call's choice stands. */
void sf_capstone_memory_install(cs_vsnprintf_t format);

#endif

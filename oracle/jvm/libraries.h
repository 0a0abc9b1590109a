/* The functions of this process's libraries, from their ELF files. The oracles keep their own
 * reader, so that a mistake in the walker's is not also a mistake in the truth. */
#ifndef SF_ORACLE_JVM_LIBRARIES_H
#define SF_ORACLE_JVM_LIBRARIES_H

#include "oracle/judge/listing.h"

/* Reads the libraries that were loaded since the last call. Not for signal handlers. */
void sf_own_libraries_refresh(void);

/* Safe in a signal handler. Nothing is listed outside the libraries that have been read. */
struct sf_listing sf_list_library_code(uint64_t address);

#endif

/* Finds the code in CDS archives (walker/core/site/archive.h). Not every JDK exports where its
 * archives are, so the search starts from Methods, and spreads to the code beside theirs. */
#ifndef SF_REPLAY_AUDIT_ARCHIVES_H
#define SF_REPLAY_AUDIT_ARCHIVES_H

#include "walker/api/hotspot.h"

/* Zero-initialise one, and free both arrays' items at the end. */
struct sf_archived_code {
    SF_ARRAY(struct sf_range) ranges;
    SF_ARRAY(uint64_t) entries;
    bool has_sought_patchers;
};

/* False if memory ran out. */
bool sf_find_archived_code(struct sf_archived_code *code, const struct sf_vm *vm, uint64_t method);

bool sf_is_archived_code(const struct sf_archived_code *code, uint64_t address);

#endif

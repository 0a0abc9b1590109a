/* The code in a CDS archive, which is in no library and not in the code cache.
 *
 * From JDK 9 to 16, an archived Method is entered through a trampoline that jumps on to the
 * interpreter or to the c2i adapter. On JDK 8 and 9, the first virtual call on archived metadata
 * goes to a routine that patches its C++ vtable. */
#ifndef SF_CORE_ARCHIVE_H
#define SF_CORE_ARCHIVE_H

#include "walker/core/analysis/flow.h"
#include "walker/core/hotspot/stubs.h"

struct sf_archived_stub {
    struct sf_range code; /* as much as a walk from the pc needs */
    enum sf_synthetic_stub_name name;
    /* A trampoline is entered as its target is. */
    uint64_t target;
    enum sf_entry_kind entry;
};

/* For a pc outside the libraries and the code cache. */
bool sf_archived_stub_at(const struct sf_vm *vm, struct sf_flow *flow, uint64_t pc,
                         struct sf_archived_stub *stub);

#endif

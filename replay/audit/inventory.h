/* All of a JVM's generated code, and what HotSpot declares about it. */
#ifndef SF_REPLAY_AUDIT_INVENTORY_H
#define SF_REPLAY_AUDIT_INVENTORY_H

#include "replay/audit/archives.h"
#include "replay/audit/copy.h"
#include "replay/audit/region.h"

struct sf_item {
    enum sf_code_kind kind;
    struct sf_blob blob; /* in an archive, only its `code` */
};

/* Zero-initialise one. */
struct sf_inventory {
    SF_ARRAY(struct sf_item) items;
    SF_ARRAY(struct sf_range) routines; /* of the StubCodeDescs */
    struct sf_archived_code archived;
    uint64_t bytes;      /* of all the items' code */
    uint64_t lost_bytes; /* of the code cache, which are missing or make no sense */
    bool has_unborn_blob;
};

/* Lists the code, and copies all that the walker reads to analyse it. The walker's view must be the
 * copy's. False if memory ran out. */
bool sf_inventory_take(struct sf_inventory *inventory, struct sf_walker *walker,
                       struct sf_copy *copy);
void sf_inventory_deinit(struct sf_inventory *inventory);

/* The region must be zeroed. False if memory ran out. */
bool sf_region_init(struct sf_code_region *region, const struct sf_inventory *inventory,
                    const struct sf_item *item, const struct sf_vm *vm);
void sf_region_deinit(struct sf_code_region *region);

#endif

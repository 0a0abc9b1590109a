/* Makes searchable the CFI that has no .eh_frame_hdr. */
#ifndef SF_IMAGE_FDE_INDEX_H
#define SF_IMAGE_FDE_INDEX_H

#include "walker/image/tables.h"

/* Zero-initialise to start. */
struct sf_fde_indexes {
    struct sf_fde_index items[2];
    size_t count;
    struct sf_bytes debug_frame;
};

void sf_fde_indexes_deinit(struct sf_fde_indexes *indexes);

/* Lists the FDEs of an .eh_frame that has no search table, and of a .debug_frame. False if memory
 * ran out. */
bool sf_image_index_fdes(const struct sf_image *image, const struct sf_module *module,
                         struct sf_fde_indexes *indexes);

#endif

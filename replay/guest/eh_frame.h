/* Turns a module's unwind rows back into the DWARF that walkers read. */
#ifndef SF_REPLAY_GUEST_EH_FRAME_H
#define SF_REPLAY_GUEST_EH_FRAME_H

#include "corpus/pack/codec.h"

/* Appends an .eh_frame_hdr, and then its .eh_frame, with an FDE for each row. `out` will stand at
 * `address`, within 2 GiB of the module's code. The size does not depend on the address. */
void sf_put_eh_frame(struct sf_buffer *out, uint64_t address, const struct sf_arch_info *arch,
                     const struct sf_module *module);

#endif

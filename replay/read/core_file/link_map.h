#ifndef SF_REPLAY_READ_CORE_FILE_LINK_MAP_H
#define SF_REPLAY_READ_CORE_FILE_LINK_MAP_H

#include "replay/read/core_file/core_dump.h"

/* For a core with no NT_FILE note, as qemu writes them: adds one mapping for each library in the
 * dynamic loader's link_map. False if memory ran out. */
bool sf_add_mappings_from_link_map(struct sf_core_dump *core);

#endif

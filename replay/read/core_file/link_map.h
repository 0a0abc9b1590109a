#ifndef SF_REPLAY_READ_CORE_FILE_LINK_MAP_H
#define SF_REPLAY_READ_CORE_FILE_LINK_MAP_H

#include "replay/read/core_file/core_dump.h"

/* For a core that has no list of files, as qemu's have not: adds one mapping for each library that
 * the dynamic loader lists. False if memory ran out. */
bool sf_add_mappings_from_link_map(struct sf_core_dump *core);

#endif

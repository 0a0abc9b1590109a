/* The readers behind sf_core_dump_init(). Each fills in a core whose file is open. */
#ifndef SF_REPLAY_READ_CORE_FILE_CORE_FORMATS_H
#define SF_REPLAY_READ_CORE_FILE_CORE_FORMATS_H

#include "replay/read/core_file/core_dump.h"

bool sf_read_elf_core(struct sf_core_dump *core, struct sf_error *error);
bool sf_read_macho_core(struct sf_core_dump *core, struct sf_error *error);

/* Raises whole_size to include these bytes. False if no file can be that large. */
bool sf_core_dump_extend_size(struct sf_core_dump *core, uint64_t offset, uint64_t size);

/* Skips a segment with impossible bounds. False if memory ran out. */
bool sf_core_dump_add_segment(struct sf_core_dump *core, struct sf_core_segment segment);

/* Call it after the last segment, before any is looked up. */
void sf_core_dump_sort_segments(struct sf_core_dump *core);

#endif

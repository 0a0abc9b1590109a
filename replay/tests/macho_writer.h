/* Writes an AArch64 core in Mach-O format. */
#ifndef SF_REPLAY_TESTS_MACHO_WRITER_H
#define SF_REPLAY_TESTS_MACHO_WRITER_H

#include "replay/read/core_file/core_dump.h"

/* Takes the threads and segments of `core`, and their bytes from `memory`. Its mappings, if it has
 * any, become lldb's list of images. */
bool write_macho_core(const char *path, const struct sf_core_dump *core,
                      const struct sf_memory *memory);

#endif

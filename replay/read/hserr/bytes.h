/* The memory that a log shows in hex dumps. Zero-initialise one to start. */
#ifndef SF_REPLAY_READ_HSERR_BYTES_H
#define SF_REPLAY_READ_HSERR_BYTES_H

#include "surefoot.h"
#include "walker/api/base.h"

struct sf_log_bytes {
    struct sf_map cells;
    size_t unit; /* digits in each number of the current dump; 0 before its first line */
};

void sf_log_bytes_deinit(struct sf_log_bytes *bytes);

/* Each takes what follows "ADDRESS:" in a line, and returns false if memory ran out. A dump has 16
 * bytes as little-endian numbers; [MachCode] has bytes in their order, in groups. */
bool sf_log_bytes_add_dump(struct sf_log_bytes *bytes, uint64_t address, const char *text);
bool sf_log_bytes_add_code(struct sf_log_bytes *bytes, uint64_t address, const char *text);

struct sf_memory sf_log_bytes_memory(struct sf_log_bytes *bytes);

#endif

/* Another process's memory, read a page at a time and cached. */
#ifndef SF_REPLAY_READ_PROCESS_PROCESS_MEMORY_H
#define SF_REPLAY_READ_PROCESS_PROCESS_MEMORY_H

#include "surefoot.h"

#include <sys/types.h>

struct sf_process_memory;

/* NULL if memory ran out. */
struct sf_process_memory *sf_process_memory_create(pid_t pid);
void sf_process_memory_destroy(struct sf_process_memory *memory);

struct sf_memory sf_process_memory_view(struct sf_process_memory *memory);

/* Drops the cache, in constant time. Call it whenever the process may have changed what you read.
 */
void sf_process_memory_invalidate(struct sf_process_memory *memory);

#endif

#include "replay/read/process/process_memory.h"

#include "replay/read/base/page_cache.h"
#include "walker/api/image.h"

#include <stdlib.h>

struct sf_process_memory {
    pid_t pid;
    struct sf_page_cache cache;
};

struct sf_process_memory *sf_process_memory_create(pid_t pid)
{
    struct sf_process_memory *memory = calloc(1, sizeof *memory);
    if (memory) {
        memory->pid = pid;
        memory->cache.source = sf_process_view(&memory->pid);
    }
    return memory;
}

void sf_process_memory_destroy(struct sf_process_memory *memory)
{
    free(memory);
}

struct sf_memory sf_process_memory_view(struct sf_process_memory *memory)
{
    return sf_page_cache_view(&memory->cache);
}

void sf_process_memory_invalidate(struct sf_process_memory *memory)
{
    sf_page_cache_invalidate(&memory->cache);
}

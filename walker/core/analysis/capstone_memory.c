#include "walker/core/analysis/capstone_memory.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* While it decodes, Capstone allocates only a copy of an alias's short template. Each handle also
 * keeps a block or two for good. All that is larger is allocated when a handle is opened. */
#define BLOCK_SIZE 256
#define BLOCK_COUNT 512
/* Two bytes for each instruction id, which has 16 bits. */
#define LARGEST_TABLE ((size_t)2 << 16)

static _Alignas(max_align_t) char blocks[BLOCK_COUNT][BLOCK_SIZE];
static _Atomic bool is_used[BLOCK_COUNT];

static void *allocate(size_t size)
{
    for (size_t i = 0; size <= BLOCK_SIZE && i < BLOCK_COUNT; i++)
        if (!is_used[i] && !atomic_exchange(&is_used[i], true))
            return blocks[i];
    return malloc(size);
}

static _Thread_local void *spare;

static void *allocate_zeroed(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory && size && count <= LARGEST_TABLE / size) {
        memory = spare;
        spare = NULL;
    }
    return memory;
}

bool sf_capstone_memory_reserve(void)
{
    spare = calloc(1, LARGEST_TABLE);
    return spare != NULL;
}

void sf_capstone_memory_unreserve(void)
{
    free(spare);
    spare = NULL;
}

static size_t index_of(const void *memory)
{
    return ((uintptr_t)memory - (uintptr_t)blocks) / BLOCK_SIZE;
}

static void release(void *memory)
{
    if (index_of(memory) < BLOCK_COUNT)
        is_used[index_of(memory)] = false;
    else
        free(memory);
}

static void *reallocate(void *memory, size_t size)
{
    if (index_of(memory) >= BLOCK_COUNT)
        return realloc(memory, size);
    void *moved = allocate(size);
    if (moved) {
        memcpy(moved, memory, size < BLOCK_SIZE ? size : BLOCK_SIZE);
        release(memory);
    }
    return moved;
}

void sf_capstone_memory_install(cs_vsnprintf_t format)
{
    static _Atomic bool is_installed;
    cs_opt_mem hooks = {allocate, allocate_zeroed, reallocate, release,
                        format ? format : vsnprintf};
    if (format || !is_installed)
        cs_option(0, CS_OPT_MEM, (size_t)&hooks);
    is_installed = true;
}

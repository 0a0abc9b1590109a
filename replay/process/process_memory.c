#include "process/process_memory.h"

#include "core/support/map.h"
#include "image/process.h"

#include <stdlib.h>
#include <string.h>

#define PAGE_BYTES 4096
#define PAGE_COUNT 1024

struct tag {
    uint64_t address;
    uint64_t generation;
    bool readable;
};

struct sf_process_memory {
    pid_t pid;
    uint64_t generation; /* pages of any other generation are stale */
    struct tag tags[PAGE_COUNT];
    unsigned char pages[PAGE_COUNT][PAGE_BYTES];
};

struct sf_process_memory *sf_process_memory_create(pid_t pid)
{
    struct sf_process_memory *memory = calloc(1, sizeof *memory);
    if (memory) {
        memory->pid = pid;
        memory->generation = 1;
    }
    return memory;
}

void sf_process_memory_destroy(struct sf_process_memory *memory)
{
    free(memory);
}

static const unsigned char *fetch_page(struct sf_process_memory *memory, uint64_t address)
{
    size_t slot = sf_hash_word(address / PAGE_BYTES) % PAGE_COUNT;
    struct tag *tag = &memory->tags[slot];
    if (tag->address != address || tag->generation != memory->generation)
        *tag = (struct tag){address, memory->generation,
                            sf_process_read(memory->pid, address, memory->pages[slot], PAGE_BYTES)};
    return tag->readable ? memory->pages[slot] : NULL;
}

static bool read_memory(void *context, uint64_t address, void *out, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t within = (address + done) % PAGE_BYTES;
        size_t piece = size - done < PAGE_BYTES - within ? size - done : PAGE_BYTES - within;
        const unsigned char *page = fetch_page(context, address + done - within);
        if (!page)
            return false;
        memcpy((char *)out + done, page + within, piece);
        done += piece;
    }
    return true;
}

struct sf_memory sf_process_memory_view(struct sf_process_memory *memory)
{
    return (struct sf_memory){read_memory, memory};
}

void sf_process_memory_forget(struct sf_process_memory *memory)
{
    memory->generation++;
}

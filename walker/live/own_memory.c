#include "walker/live/own_memory.h"

#include "walker/core/base/array.h"
#include "walker/core/base/map.h"
#include "walker/live/lasting_memory.h"

/* A read that misses brings the aligned block around it: a line costs little beside the call. */
#define BLOCK_SIZE (4 * (uint64_t)SF_CACHE_LINE)
/* A longer read is copied straight to its destination. */
#define MAX_CACHED_READ UINT64_C(1024)
#define MAX_LINES_OF_A_READ ((MAX_CACHED_READ + 2 * BLOCK_SIZE) / SF_CACHE_LINE + 1)
/* The usual CodeCacheExpansionSize. It is only a guess. */
#define CODE_CACHE_STEP (UINT64_C(64) << 10)

SF_INLINE bool load(uint64_t address, void *out, size_t size)
{
    const void *source = (const void *)(uintptr_t)address;
    if (size == sizeof(uint64_t))
        memcpy(out, source, sizeof(uint64_t));
    else if (size == sizeof(uint32_t))
        memcpy(out, source, sizeof(uint32_t));
    else if (size == sizeof(uint16_t))
        memcpy(out, source, sizeof(uint16_t));
    else if (size == sizeof(uint8_t))
        memcpy(out, source, sizeof(uint8_t));
    else
        memcpy(out, source, size);
    return true;
}

static bool copy_once(struct sf_copier *copier, uint64_t address, void *out, size_t size)
{
    if (size == 0)
        return true;
    if (sf_kernel_copy(copier, &(struct iovec){(void *)(uintptr_t)address, size}, 1, out, size) <
        size)
        return false;
    sf_lasting_note_readable(address + size - 1);
    return true;
}

static bool read_own(void *unused, uint64_t address, void *out, size_t size)
{
    (void)unused;
    if (sf_is_lasting(address, size))
        return load(address, out, size);
    struct sf_copier copier = {0};
    bool is_copied = copy_once(&copier, address, out, size);
    sf_copier_end(&copier);
    return is_copied;
}

const struct sf_memory sf_own_memory = {read_own, NULL};

SF_INLINE bool is_inside(struct sf_range range, uint64_t address, size_t size)
{
    return address >= range.start && address + size <= range.end;
}

SF_INLINE bool is_mapped(const struct sf_walk_memory *memory, uint64_t address, size_t size)
{
    const struct sf_in_process *known = &memory->in_process;
    return is_inside(known->stack, address, size) || is_inside(known->pinned[0], address, size) ||
           is_inside(known->pinned[1], address, size) || is_inside(memory->thread, address, size) ||
           sf_is_lasting(address, size);
}

/* The line's slot, or the free one where it belongs. A slot is in use only if its line points back
 * at it, so the table is never cleared. */
SF_INLINE size_t slot_of(const struct sf_walk_memory *memory, uint64_t line, uint32_t *index)
{
    for (size_t slot = sf_hash_word(line);; slot++) {
        slot %= SF_COUNT_OF(memory->index_by_slot);
        *index = memory->index_by_slot[slot];
        if (*index >= memory->wanted || memory->slots[*index] != slot)
            *index = memory->wanted;
        if (*index == memory->wanted || memory->addresses[*index] == line)
            return slot;
    }
}

static void want(struct sf_walk_memory *memory, uint64_t start, uint64_t end)
{
    for (uint64_t line = start - start % SF_CACHE_LINE; line < end; line += SF_CACHE_LINE) {
        uint32_t index;
        size_t slot = slot_of(memory, line, &index);
        if (index < memory->wanted)
            continue;
        memory->index_by_slot[slot] = (uint16_t)index;
        memory->slots[index] = (uint16_t)slot;
        memory->addresses[memory->wanted++] = line;
    }
}

static bool has_room_for_a_read(const struct sf_walk_memory *memory)
{
    return memory->wanted + MAX_LINES_OF_A_READ <= SF_COPIED_LINES;
}

/* A copy stops at a bad address. The lines from there on are given up, since each further try might
 * cost another system call for another wrong guess. */
static void copy_wanted_lines(struct sf_walk_memory *memory)
{
    struct iovec pieces[SF_MAX_COPIED_PIECES];
    while (memory->copied < memory->wanted) {
        size_t count = 0;
        uint32_t end = memory->copied;
        for (; end < memory->wanted && count < SF_COUNT_OF(pieces); end++) {
            uint64_t line = memory->addresses[end];
            if (count > 0 && line == memory->addresses[end - 1] + SF_CACHE_LINE)
                pieces[count - 1].iov_len += SF_CACHE_LINE;
            else
                pieces[count++] = (struct iovec){(void *)(uintptr_t)line, SF_CACHE_LINE};
        }
        size_t size = sf_kernel_copy(&memory->copier, pieces, count, memory->lines[memory->copied],
                                     (size_t)(end - memory->copied) * SF_CACHE_LINE);
        memory->copied += (uint32_t)(size / SF_CACHE_LINE);
        if (memory->copied < end)
            memory->wanted = memory->copied;
    }
}

static bool read_lines(struct sf_walk_memory *memory, uint64_t address, char *out, size_t size)
{
    for (uint64_t at = address, end = address + size; at < end;) {
        uint64_t line = at - at % SF_CACHE_LINE;
        uint64_t part = (end - line < SF_CACHE_LINE ? end : line + SF_CACHE_LINE) - at;
        uint32_t index;
        slot_of(memory, line, &index);
        if (index >= memory->copied)
            return false;
        load((uintptr_t)&memory->lines[index][at - line], out + (at - address), part);
        at += part;
    }
    return true;
}

__attribute__((noinline)) static bool read_copy(struct sf_walk_memory *memory, uint64_t address,
                                                void *out, size_t size)
{
    if (size > MAX_CACHED_READ || address > UINT64_MAX - 2 * MAX_CACHED_READ)
        return copy_once(&memory->copier, address, out, size);
    if (read_lines(memory, address, out, size))
        return true;
    if (!has_room_for_a_read(memory))
        sf_walk_memory_drop_copies(memory);
    bool is_alone = memory->wanted == memory->copied;
    uint64_t last = address + size - 1;
    want(memory, address - address % BLOCK_SIZE, last - last % BLOCK_SIZE + BLOCK_SIZE);
    /* The code cache is committed in steps, and new code is about to fill the rest of this one. */
    uint64_t step_end = last | (CODE_CACHE_STEP - 1);
    bool probes = sf_may_become_lasting(last) && sf_may_become_lasting(step_end);
    if (probes)
        want(memory, step_end, step_end + 1);
    copy_wanted_lines(memory);
    if (read_lines(memory, address, out, size)) {
        char byte;
        sf_lasting_note_readable(last);
        if (probes && read_lines(memory, step_end, &byte, 1))
            sf_lasting_note_readable(step_end);
        return true;
    }
    /* An expected line may have stopped the copy. */
    return !is_alone && copy_once(&memory->copier, address, out, size);
}

SF_USUAL static bool read_for_walk(void *context, uint64_t address, void *out, size_t size)
{
    return is_mapped(context, address, size) ? load(address, out, size)
                                             : read_copy(context, address, out, size);
}

SF_USUAL static void expect(struct sf_in_process *self, uint64_t address, size_t size)
{
    struct sf_walk_memory *memory = (struct sf_walk_memory *)self;
    size = size < MAX_CACHED_READ ? size : MAX_CACHED_READ;
    sf_prefetch(address, size);
    if (address <= UINT64_MAX - 2 * MAX_CACHED_READ && !is_mapped(memory, address, size) &&
        has_room_for_a_read(memory))
        want(memory, address, address + size);
}

struct sf_memory sf_walk_memory_view(struct sf_walk_memory *memory)
{
    memory->in_process.expect = expect;
    return (struct sf_memory){read_for_walk, memory};
}

SF_USUAL void sf_walk_memory_begin(struct sf_walk_memory *memory, struct sf_range stack,
                                   struct sf_range thread)
{
    memory->in_process.stack = stack;
    memory->thread = thread;
}

SF_USUAL void sf_walk_memory_end(struct sf_walk_memory *memory)
{
    sf_walk_memory_begin(memory, (struct sf_range){0}, (struct sf_range){0});
    sf_walk_memory_drop_copies(memory);
    memset(memory->in_process.pinned, 0, sizeof memory->in_process.pinned);
    sf_copier_end(&memory->copier);
}

#include "walker/core/base/map.h"
#include "walker/live/os.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

/* Of a library's start, and of its unwind tables. */
#define FINGERPRINT_SIZE 2048

/* The loader lists a library a while before it can find it by address, so count those too. */
static int count_changes(struct dl_phdr_info *library, size_t size, void *changes)
{
    (void)size;
    struct dl_find_object object;
    uint64_t *count = changes;
    uint32_t found = (uint32_t)*count + (_dl_find_object((void *)library->dlpi_phdr, &object) == 0);
    *count = (uint64_t)(library->dlpi_adds + library->dlpi_subs) << 32 | found;
    return 0;
}

uint64_t sf_os_library_changes(void)
{
    uint64_t changes = 0;
    dl_iterate_phdr(count_changes, &changes);
    return changes;
}

static int count_unloads(struct dl_phdr_info *library, size_t size, void *count)
{
    (void)size;
    *(uint64_t *)count = library->dlpi_subs;
    return 1;
}

uint64_t sf_os_library_unloads(void)
{
    uint64_t count = 0;
    dl_iterate_phdr(count_unloads, &count);
    return count;
}

struct held_call {
    void (*function)(void *context);
    void *context;
};

static int call_once(struct dl_phdr_info *library, size_t size, void *held)
{
    (void)library;
    (void)size;
    const struct held_call *call = held;
    call->function(call->context);
    return 1;
}

void sf_os_hold_libraries(void (*function)(void *context), void *context)
{
    dl_iterate_phdr(call_once, &(struct held_call){function, context});
}

static uint64_t add_to_hash(uint64_t hash, const struct sf_memory *memory, const void *start)
{
    uint64_t words[FINGERPRINT_SIZE / SF_WORD_SIZE];
    size_t size = start ? sf_read_some(memory, (uintptr_t)start, words, sizeof words) : 0;
    for (size_t i = 0; i < size / SF_WORD_SIZE; i++)
        hash = sf_hash_word(hash + words[i]);
    return hash;
}

/* A rebuilt library may have the old one's path, address and size. Its first bytes have its build
 * ID, if it has one, and the sizes of its parts. Those of a small one have its exported names too.
 */
uint64_t sf_os_library_identity(const struct sf_memory *memory, uint64_t address)
{
    struct dl_find_object found;
    uint64_t name;
    char path[FINGERPRINT_SIZE];
    if (_dl_find_object((void *)address, &found) != 0 ||
        !sf_read_word(memory, (uintptr_t)&found.dlfo_link_map->l_name, &name))
        return 0;
    uint64_t hash = (uint64_t)found.dlfo_map_end;
    (void)sf_read_string(memory, name, path, sizeof path);
    for (const char *at = path; *at; at++)
        hash = hash * 33 + (uint8_t)*at;
    hash = add_to_hash(hash, memory, found.dlfo_map_start);
    return add_to_hash(hash, memory, found.dlfo_eh_frame);
}

struct library_search {
    uint64_t address;
    struct sf_range *segments;
    size_t capacity, count;
    bool is_found;
};

static struct sf_range readable_range(const struct dl_phdr_info *library, size_t index)
{
    const ElfW(Phdr) *segment = &library->dlpi_phdr[index];
    uint64_t start = library->dlpi_addr + segment->p_vaddr;
    bool is_readable = segment->p_type == PT_LOAD && (segment->p_flags & PF_R);
    return (struct sf_range){start, is_readable ? start + segment->p_memsz : start};
}

static bool holds(const struct dl_phdr_info *library, uint64_t address)
{
    for (size_t i = 0; i < library->dlpi_phnum; i++)
        if (sf_range_holds(readable_range(library, i), address))
            return true;
    return false;
}

/* The loader lists itself among the program's own libraries, and adds later ones at the end. */
static int search_up_to_loader(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    struct library_search *search = context;
    search->is_found |= holds(library, search->address);
    return library->dlpi_addr == getauxval(AT_BASE);
}

bool sf_os_library_is_permanent(uint64_t address)
{
    struct library_search search = {.address = address};
    return dl_iterate_phdr(search_up_to_loader, &search) && search.is_found;
}

static int list_segments(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    struct library_search *search = context;
    if (!holds(library, search->address))
        return 0;
    for (size_t i = 0; i < library->dlpi_phnum && search->count < search->capacity; i++) {
        search->segments[search->count] = readable_range(library, i);
        search->count +=
            search->segments[search->count].end > search->segments[search->count].start;
    }
    return 1;
}

size_t sf_os_library_segments(uint64_t address, struct sf_range *segments, size_t capacity)
{
    struct library_search search = {address, segments, capacity, 0, false};
    dl_iterate_phdr(list_segments, &search);
    return search.count;
}

#include "replay/guest/address_space.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __aarch64__
#define ADDRESS_LIMIT (UINT64_C(1) << 48)
#else
#define ADDRESS_LIMIT ((UINT64_C(1) << 47) - 4096)
#endif

/* Below where the kernel puts programs and libraries, even with addresses of 39 bits. */
#define UNUSED_ADDRESS (UINT64_C(1) << 38)

/* Pages this close share a mapping, which also keeps the host's own memory from between them. */
#define LARGEST_GAP (UINT64_C(1) << 20)

void sf_space_deinit(struct sf_address_space *space)
{
    free(space->wanted.items);
    free(space->taken.items);
    if (!space->header)
        return;
    munmap(space->header, space->file_size);
    close(space->file);
}

static uint64_t page_start(uint64_t address)
{
    return address & -(uint64_t)getpagesize();
}

static uint64_t whole_pages(uint64_t size)
{
    return page_start(size + (uint64_t)getpagesize() - 1);
}

struct sf_range sf_pages_of(struct sf_range range)
{
    if (range.start < SF_NULL_PAGES_END || range.end <= range.start || range.end > ADDRESS_LIMIT)
        return (struct sf_range){0};
    return (struct sf_range){page_start(range.start), whole_pages(range.end)};
}

/* A pack repeats the same few pages many times, so the list is merged before it may grow. */
static void add_to(struct sf_address_space *space, struct sf_ranges *ranges, struct sf_range pages)
{
    if (ranges->count == ranges->capacity) {
        sf_merge_ranges(ranges);
        space->out_of_memory |= !sf_array_reserve(ranges, ranges->count + 4096);
    }
    if (pages.end && !space->out_of_memory)
        ranges->items[ranges->count++] = pages;
}

void sf_space_add(struct sf_address_space *space, struct sf_range range)
{
    add_to(space, &space->wanted, sf_pages_of(range));
    space->is_sorted = false;
}

void sf_space_avoid(struct sf_address_space *space, struct sf_range range)
{
    add_to(space, &space->taken, sf_pages_of(range));
    space->is_sorted = false;
}

static void sort_taken(struct sf_address_space *space)
{
    if (space->is_sorted)
        return;
    sf_merge_ranges(&space->wanted);
    for (size_t i = 0; i < space->wanted.count; i++)
        add_to(space, &space->taken, space->wanted.items[i]);
    sf_merge_ranges(&space->taken);
    space->is_sorted = true;
}

uint64_t sf_space_add_below(struct sf_address_space *space, uint64_t address, uint64_t size,
                            uint64_t reach)
{
    sort_taken(space);
    size = whole_pages(size);
    struct sf_range *taken = space->taken.items;
    for (size_t i = space->taken.count; i-- > 0;) {
        uint64_t floor = i > 0 ? taken[i - 1].end : SF_NULL_PAGES_END;
        if (taken[i].start > address || taken[i].start - floor < size)
            continue;
        if (address - (taken[i].start - size) > reach)
            break;
        taken[i].start -= size;
        add_to(space, &space->wanted, sf_range_of(taken[i].start, size));
        return taken[i].start;
    }
    return 0;
}

uint64_t sf_space_add_anywhere(struct sf_address_space *space, uint64_t size)
{
    sf_space_avoid(space, sf_range_of(UNUSED_ADDRESS, 1));
    return sf_space_add_below(space, UNUSED_ADDRESS, size, UNUSED_ADDRESS);
}

uint64_t sf_space_size(struct sf_address_space *space)
{
    sf_merge_ranges(&space->wanted);
    uint64_t size = 0;
    for (size_t i = 0; i < space->wanted.count; i++)
        size += space->wanted.items[i].end - space->wanted.items[i].start;
    return size;
}

static bool lay_out(struct sf_address_space *space, struct sf_error *error)
{
    struct sf_ranges *wanted = &space->wanted;
    sf_merge_ranges(wanted);
    /* Stretching each range over the gap after it makes near ones touch. */
    for (size_t i = 0; i + 1 < wanted->count; i++)
        if (wanted->items[i + 1].start - wanted->items[i].end <= LARGEST_GAP)
            wanted->items[i].end = wanted->items[i + 1].start;
    space->file_size = whole_pages(sizeof *space->header) + sf_space_size(space);
    return wanted->count <= SF_MAX_MAPPINGS ||
           sf_fail(error, "its memory lies in over %d places", SF_MAX_MAPPINGS);
}

bool sf_space_create(struct sf_address_space *space, struct sf_error *error)
{
    if (space->out_of_memory)
        return sf_fail_no_memory(error);
    if (!lay_out(space, error))
        return false;
    int file = memfd_create("snapshot", 0);
    void *view = MAP_FAILED;
    if (file >= 0 && ftruncate(file, (off_t)space->file_size) == 0)
        view = mmap(NULL, space->file_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (view == MAP_FAILED) {
        sf_fail(error, "cannot share memory with the guest walker: %s", strerror(errno));
        if (file >= 0)
            close(file);
        return false;
    }
    space->file = file;
    space->header = view;
    uint64_t offset = whole_pages(sizeof *space->header);
    for (size_t i = 0; i < space->wanted.count; i++) {
        struct sf_range range = space->wanted.items[i];
        space->header->mappings[i] =
            (struct sf_mapping){range.start, range.end - range.start, offset};
        offset += range.end - range.start;
    }
    space->header->mapping_count = space->wanted.count;
    return true;
}

static int compare_with_mapping(const void *address, const void *item)
{
    const struct sf_mapping *mapping = item;
    uint64_t wanted = *(const uint64_t *)address;
    return (wanted >= mapping->address + mapping->size) - (wanted < mapping->address);
}

void *sf_space_at(const struct sf_address_space *space, uint64_t address)
{
    const struct sf_layout_header *header = space->header;
    const struct sf_mapping *mapping = bsearch(&address, header->mappings, header->mapping_count,
                                               sizeof *mapping, compare_with_mapping);
    return mapping ? (char *)space->header + mapping->offset + (address - mapping->address) : NULL;
}

/* The memory of an in-process walker's host, as the parent sees it: one sparse file, whose parts
 * the host maps at the addresses that they had in the JVM. First list what it must hold, then
 * create it. */
#ifndef SF_REPLAY_GUEST_ADDRESS_SPACE_H
#define SF_REPLAY_GUEST_ADDRESS_SPACE_H

#include "corpus/ranges.h"
#include "replay/guest/host/protocol.h"

/* Nothing is mapped below this, so that null pointers fault even for root. */
#define SF_NULL_PAGES_END (UINT64_C(64) << 10)

/* Zero-initialise one. */
struct sf_address_space {
    struct sf_ranges wanted; /* whole pages */
    struct sf_ranges taken;  /* those, and what else the JVM had there */
    bool is_sorted;
    bool out_of_memory;

    int file;
    uint64_t file_size;
    struct sf_layout_header *header; /* the start of this process's view of the whole file */
};

void sf_space_deinit(struct sf_address_space *space);

/* The pages under a range. Empty if no process could map them all. */
struct sf_range sf_pages_of(struct sf_range range);

void sf_space_add(struct sf_address_space *space, struct sf_range range);
/* Keeps sf_space_add_below() out of a range. */
void sf_space_avoid(struct sf_address_space *space, struct sf_range range);
/* Adds room that is at most `reach` bytes below `address`, which was added or avoided. Returns its
 * start, or 0. */
uint64_t sf_space_add_below(struct sf_address_space *space, uint64_t address, uint64_t size,
                            uint64_t reach);
/* Adds room anywhere. Returns its start, or 0. */
uint64_t sf_space_add_anywhere(struct sf_address_space *space, uint64_t size);

/* The bytes of all pages that were added. */
uint64_t sf_space_size(struct sf_address_space *space);

bool sf_space_create(struct sf_address_space *space, struct sf_error *error);

/* This process's pointer to an address that was added. It is good for the whole range that was. */
void *sf_space_at(const struct sf_address_space *space, uint64_t address);

#endif

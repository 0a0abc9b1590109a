/* The jmethodIDs of a snapshot's Methods. Walkers find an id in a table of the Method's class, and
 * check that it points back. Where the pack lacks a class's table, one is made up. */
#ifndef SF_REPLAY_GUEST_METHOD_IDS_H
#define SF_REPLAY_GUEST_METHOD_IDS_H

#include "corpus/pack/reader.h"
#include "replay/guest/address_space.h"
#include "walker/api/hotspot.h"

#define SF_MAX_MADE_IDS (1U << 20)

/* In the host's memory. */
struct sf_made_ids {
    uint64_t ids[SF_MAX_MADE_IDS];    /* each points at a Method, and lasts for the whole pack */
    uint64_t tables[SF_MAX_MADE_IDS]; /* made again for each snapshot */
};

struct sf_held_method {
    uint64_t address, holder, number;
    bool is_current;
    bool lacks_table;
};

/* Zero-initialise one, and set `made`. */
struct sf_method_ids {
    uint64_t made;          /* the address of a struct sf_made_ids */
    struct sf_map made_ids; /* from a Method to its index in `ids` */
    size_t table_words;     /* of `tables`, in use */

    /* Of the current snapshot. */
    SF_ARRAY(struct sf_held_method) methods;
    struct sf_map tables; /* from a class to its table's length, and later its index */
    struct sf_map by_id;
};

void sf_method_ids_deinit(struct sf_method_ids *ids);

/* Call once the current snapshot's memory is in the space. Adds what it makes to `held`. False if
 * memory ran out. */
bool sf_method_ids_write(struct sf_method_ids *ids, const struct sf_pack *pack,
                         const struct sf_vm *vm, const struct sf_address_space *space,
                         struct sf_ranges *held);

/* 0 if it is the id of no Method in the current snapshot. */
uint64_t sf_method_of_id(const struct sf_method_ids *ids, uint64_t id);

#endif

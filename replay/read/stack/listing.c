#include "replay/read/stack/listing.h"

#include <string.h>

/* Larger than any method that the compilers accept. */
#define MAX_ROUTINE_SIZE (1 << 20)

static void list_before(struct sf_walker *walker, uint64_t start, uint64_t pc,
                        struct sf_listing *listing)
{
    struct sf_inspection inspection;
    uint64_t address = start;
    for (; address < pc; address += inspection.length) {
        sf_inspect(walker, address, &inspection);
        if (inspection.length == 0)
            break;
        if (listing->count == SF_LISTING_BEFORE)
            memmove(listing->addresses, listing->addresses + 1, --listing->count * sizeof address);
        listing->addresses[listing->count++] = address;
    }
    if (address != pc)
        listing->count = 0;
}

void sf_list_code(struct sf_walker *walker, uint64_t pc, struct sf_listing *listing)
{
    struct sf_inspection inspection;
    sf_inspect(walker, pc, &inspection);
    uint64_t end = inspection.code_end;
    listing->count = 0;
    if (inspection.code_start && pc - inspection.code_start <= MAX_ROUTINE_SIZE)
        list_before(walker, inspection.code_start, pc, listing);

    listing->addresses[listing->count++] = pc;
    for (int i = 0; i < SF_LISTING_AFTER && inspection.length > 0; i++) {
        pc += inspection.length;
        sf_inspect(walker, pc, &inspection);
        if ((end && pc >= end) || inspection.length == 0)
            break;
        listing->addresses[listing->count++] = pc;
    }
}

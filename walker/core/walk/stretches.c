#include "core/walk/stretches.h"

#include "core/support/hints.h"

SF_USUAL void sf_stretches_add(struct sf_stretches *stretches, uint64_t pc, uint64_t starts,
                               uint64_t record, uint32_t stamp)
{
    if (record - pc < 64)
        starts &= (UINT64_C(1) << (record - pc)) - 1;
    while (starts) {
        uint64_t skipped = pc % SF_STRETCH_SIZE;
        struct sf_stretch *old = &stretches->items[sf_stretch_index(pc)];
        struct sf_stretch added = {(uint32_t)(pc / SF_STRETCH_SIZE), (uint32_t)(starts << skipped),
                                   (uint32_t)(record - pc + skipped), stamp};
        if (old->number == added.number && old->record_distance == added.record_distance &&
            old->stamp == stamp)
            added.starts |= old->starts;
        *old = added;
        starts >>= SF_STRETCH_SIZE - skipped;
        pc += SF_STRETCH_SIZE - skipped;
    }
}

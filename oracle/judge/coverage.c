#include "oracle/judge/coverage.h"

#include "oracle/judge/hash.h"

#include <string.h>

struct sf_routine_coverage *sf_coverage_add(struct sf_coverage *coverage, const char *name,
                                            bool is_new_pc)
{
    size_t length = strnlen(name, sizeof coverage->routines[0].name - 1);
    uint64_t hash = sf_hash_text(0, name, length);
    for (uint64_t i = 0; i < SF_COVERAGE_ROUTINES; i++) {
        struct sf_routine_coverage *slot = &coverage->routines[(hash + i) % SF_COVERAGE_ROUTINES];
        if (!slot->name[0])
            memcpy(slot->name, name, length);
        if (strncmp(slot->name, name, sizeof slot->name - 1) == 0) {
            slot->steps++;
            slot->pcs += is_new_pc;
            return slot;
        }
    }
    return NULL;
}

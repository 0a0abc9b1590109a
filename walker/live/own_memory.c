#include "live/own_memory.h"

#include "live/os.h"

/* The linker's bounds of the section that lists every load which may fault. */
/* NOLINTBEGIN(readability-identifier-naming) */
__attribute__((visibility("hidden"))) extern const struct sf_direct_load __start_sf_direct_loads[],
    __stop_sf_direct_loads[];
/* NOLINTEND(readability-identifier-naming) */

static uint64_t address_in(const int32_t *member)
{
    return sf_offset((uintptr_t)member, *member);
}

static uint64_t resume_at(uint64_t pc)
{
    for (const struct sf_direct_load *entry = __start_sf_direct_loads;
         entry < __stop_sf_direct_loads; entry++)
        if (address_in(&entry->load) == pc)
            return address_in(&entry->resume);
    return 0;
}

SF_USUAL static bool read_own(void *context, uint64_t address, void *out, size_t size)
{
    (void)context;
    char *bytes = out;
    if (size < SF_WORD_SIZE) {
        for (size_t done = 0; done < size; done++)
            if (!sf_direct_load(address + done, bytes + done, 1))
                return false;
        return true;
    }
    size_t last = size - SF_WORD_SIZE; /* may overlap the word before it */
    for (size_t done = 0; done < last; done += SF_WORD_SIZE)
        if (!sf_direct_load(address + done, bytes + done, SF_WORD_SIZE))
            return false;
    return sf_direct_load(address + last, bytes + last, SF_WORD_SIZE);
}

bool sf_own_memory_open(struct sf_memory *memory, struct sf_error *error)
{
    *memory = (struct sf_memory){read_own, SF_DIRECT_LOADS};
    return sf_os_catch_faults(resume_at, error);
}

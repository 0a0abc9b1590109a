#include "oracle/judge/stored_listings.h"

#include "oracle/judge/names.h"
#include "walker/api/inspection.h"

#include <string.h>

#define AMBIGUOUS UINT64_MAX

struct stored_listings {
    const struct sf_answer_frame *frames;
    struct sf_map places; /* from an address, or a method and bci, to an index in `frames` */
};

static uint64_t key_of_bytecode(uint64_t method, int32_t bci)
{
    return sf_hash_word(method + (uint32_t)bci);
}

static struct sf_listing find(const struct stored_listings *stored, uint64_t key)
{
    const uint64_t *place = sf_map_find(&stored->places, key);
    return place && *place != AMBIGUOUS ? sf_listing_load(stored->frames + *place)
                                        : (struct sf_listing){0};
}

/* Classes of different loaders may share a name. */
static bool is_namesake(const struct sf_listing *a, const struct sf_listing *b)
{
    return a->is != b->is || a->line != b->line ||
           strcmp(a->file ? a->file : "", b->file ? b->file : "") != 0;
}

static bool add(struct stored_listings *stored, size_t place)
{
    struct sf_listing listing = sf_listing_load(stored->frames + place);
    uint64_t key = listing.address;
    if (!key && listing.name)
        key = key_of_bytecode(sf_key_of_name(listing.name, SF_NAME_FULL), listing.bci);
    if (!sf_map_find(&stored->places, key))
        return sf_map_put(&stored->places, key, place);
    struct sf_listing other = find(stored, key);
    return !is_namesake(&listing, &other) || sf_map_put(&stored->places, key, AMBIGUOUS);
}

static struct sf_misdescribed compare(const struct stored_listings *stored,
                                      struct sf_walker *walker, const struct sf_frame *frame)
{
    struct sf_description names;
    sf_describe(walker, frame, &names);
    struct sf_misdescribed result = {0};
    /* Zero's Java frames have no code of their own. */
    if (!frame->method || !sf_walker_vm(walker)->is_zero)
        result.code = find(stored, sf_listed_address(frame));
    if (frame->method)
        result.method = find(stored, key_of_bytecode(sf_key_of_description(&names, SF_NAME_FULL),
                                                     sf_listed_bci(frame)));
    result.cause = sf_misdescription(frame, &names, &result.code, &result.method);
    return result;
}

const struct sf_answer *sf_stored_listings(const struct sf_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->answer_count; i++)
        if (snapshot->answers[i].source == SF_SOURCE_LISTINGS)
            return &snapshot->answers[i];
    return NULL;
}

bool sf_find_misdescribed(const struct sf_snapshot *snapshot, struct sf_walker *walker,
                          const struct sf_trace *trace, struct sf_misdescribed *found)
{
    *found = (struct sf_misdescribed){0};
    const struct sf_answer *answer = sf_stored_listings(snapshot);
    if (!answer)
        return true;

    struct stored_listings stored = {.frames = answer->frames};
    bool has_memory = true;
    for (size_t i = 0; has_memory && i < answer->frame_count / SF_FRAMES_PER_LISTING; i++)
        has_memory = add(&stored, i * SF_FRAMES_PER_LISTING);
    for (size_t i = 0; has_memory && !found->cause && i < trace->count; i++) {
        if (trace->frames[i].kind == SF_FRAME_GAP)
            continue;
        *found = compare(&stored, walker, &trace->frames[i]);
        found->frame = i;
    }
    sf_map_deinit(&stored.places);
    return has_memory;
}

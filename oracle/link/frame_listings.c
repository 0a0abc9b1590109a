#include "oracle/link/frame_listings.h"

#include "oracle/judge/answers.h"
#include "oracle/jvm/listings.h"

#include <string.h>

static struct {
    struct sf_answer_frame frames[SF_PROBE_MAX_FRAMES];
    size_t count;
    uint64_t recent[1024]; /* keys, so that recursion is listed once */
} listed;

static bool is_new(uint64_t key)
{
    uint64_t *slot = &listed.recent[sf_hash_word(key) % SF_COUNT_OF(listed.recent)];
    bool is_new = *slot != key;
    *slot = key;
    return is_new && listed.count < SF_COUNT_OF(listed.frames);
}

static void add(struct sf_listing listing)
{
    if (listing.is == SF_NOT_LISTED)
        return;
    sf_listing_store(&listing, listed.frames + listed.count);
    listed.count += SF_FRAMES_PER_LISTING;
}

static void add_claim(const struct sf_claim *claim, uint64_t pc)
{
    if (claim->pc && claim->pc != pc && is_new(claim->pc))
        add(sf_list_code(claim->pc - 1));
    if (claim->method && is_new(sf_hash_word(claim->method) + (uint32_t)claim->bci))
        add(sf_list_method((jmethodID)claim->method, claim->bci));
}

struct sf_answer sf_list_frames(uint64_t pc, const struct sf_probe_answer *answers, size_t count)
{
    listed.count = 0;
    memset(listed.recent, 0, sizeof listed.recent);
    add(sf_list_code(pc));
    for (const struct sf_probe_answer *answer = answers; answer < answers + count; answer++)
        for (size_t i = 0; !(answer->flags & SF_ANSWER_GRADED) && i < answer->account.count; i++)
            add_claim(&answer->account.claims[i], pc);
    return (struct sf_answer){
        .source = SF_SOURCE_LISTINGS, .frames = listed.frames, .frame_count = listed.count};
}

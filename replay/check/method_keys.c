#include "replay/check/method_keys.h"

#include "oracle/judge/names.h"
#include "walker/api/inspection.h"

#include <stdlib.h>

#define KNOWN_METHODS (1U << 14)

struct known_method {
    uint64_t method, key;
    struct sf_read_set reads;
};

struct sf_method_keys {
    struct sf_pack *pack;
    struct sf_walker *walker;
    struct known_method known[KNOWN_METHODS];
};

struct sf_method_keys *sf_method_keys_create(struct sf_pack *pack, struct sf_walker *walker)
{
    struct sf_method_keys *keys = calloc(1, sizeof *keys);
    if (keys) {
        keys->pack = pack;
        keys->walker = walker;
    }
    return keys;
}

uint64_t sf_method_key(void *context, const struct sf_frame *frame)
{
    struct sf_method_keys *keys = context;
    struct known_method *known = &keys->known[sf_hash_word(frame->method) % KNOWN_METHODS];
    if (known->method == frame->method && sf_pack_reads_are_unchanged(keys->pack, &known->reads))
        return known->key;
    struct sf_description names;
    sf_pack_track_reads(keys->pack, &known->reads);
    sf_describe_in_detail(keys->walker, frame, SF_DETAIL_NO_SOURCE, &names);
    sf_pack_track_reads(keys->pack, NULL);
    known->method = frame->method;
    known->key = sf_key_of_description(&names, SF_NAME_FULL);
    return known->key;
}

/* Offers a target's libFuzzer mutator to AFL++, which loads it as a library. */
#include "fuzz/engine/random.h"
#include "fuzz/engine/target.h"

#include <string.h>

struct mutator {
    uint64_t random;
    uint8_t data[1 << 12];
};

struct mutator *afl_custom_init(void *afl, unsigned seed);
size_t afl_custom_fuzz(struct mutator *mutator, const uint8_t *data, size_t size, uint8_t **out,
                       const uint8_t *other, size_t other_size, size_t max_size);
void afl_custom_deinit(struct mutator *mutator);

struct mutator *afl_custom_init(void *afl, unsigned seed)
{
    (void)afl;
    struct mutator *mutator = calloc(1, sizeof *mutator);
    sf_require(mutator, "the mutator has memory");
    mutator->random = seed;
    return mutator;
}

size_t afl_custom_fuzz(struct mutator *mutator, const uint8_t *data, size_t size, uint8_t **out,
                       const uint8_t *other, size_t other_size, size_t max_size)
{
    (void)other;
    (void)other_size;
    size_t room = max_size < sizeof mutator->data ? max_size : sizeof mutator->data;
    size = size < room ? size : room;
    *out = memcpy(mutator->data, data, size);
    return LLVMFuzzerCustomMutator(*out, size, room, (unsigned)sf_random(&mutator->random));
}

void afl_custom_deinit(struct mutator *mutator)
{
    free(mutator);
}

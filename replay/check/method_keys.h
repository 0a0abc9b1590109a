/* Naming a method takes a dozen reads from all over a pack. Its key holds for every snapshot that
 * sees the same pieces. */
#ifndef SF_REPLAY_CHECK_METHOD_KEYS_H
#define SF_REPLAY_CHECK_METHOD_KEYS_H

#include "corpus/pack/reader.h"

struct sf_method_keys;

/* NULL if memory ran out. Release it with free(). */
struct sf_method_keys *sf_method_keys_create(struct sf_pack *pack, struct sf_walker *walker);

/* An sf_method_key_fn whose context is such keys: a frame's full name in the current snapshot. */
uint64_t sf_method_key(void *context, const struct sf_frame *frame);

#endif

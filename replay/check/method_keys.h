/* A cache of the hashes of methods' names. Naming a Method takes a dozen scattered reads, so a hash
 * is reused for every snapshot in which those bytes are the same. */
#ifndef SF_REPLAY_CHECK_METHOD_KEYS_H
#define SF_REPLAY_CHECK_METHOD_KEYS_H

#include "corpus/pack/reader.h"

struct sf_method_keys;

/* NULL if memory ran out. Release it with free(). */
struct sf_method_keys *sf_method_keys_create(struct sf_pack *pack, struct sf_walker *walker);

/* An sf_method_key_fn whose context is the cache: the hash of the frame's class, name and signature
 * in the current snapshot. */
uint64_t sf_method_key(void *context, const struct sf_frame *frame);

#endif

/* Which names the receiver of samples has, by their keys. Signal handlers on any number of threads
 * share it, without a lock. It may forget a key, whose names are then sent again.
 *
 * So that the receiver can forget too, time is cut into epochs of so many names, and each starts
 * with none sent. Zero-initialise one to start. */
#ifndef SF_LIVE_SENT_NAMES_H
#define SF_LIVE_SENT_NAMES_H

#include "walker/core/fast/hints.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SF_NAMES_PER_EPOCH (1U << 15)
#define SF_SENT_KEYS_PER_BUCKET 8
#define SF_SENT_BUCKETS (SF_NAMES_PER_EPOCH / SF_SENT_KEYS_PER_BUCKET)

struct sf_sent_names {
    _Atomic uint32_t count;
    /* A key, with an epoch in place of its low bits. Those choose the bucket. */
    _Alignas(SF_CACHE_LINE) _Atomic uint64_t buckets[SF_SENT_BUCKETS][SF_SENT_KEYS_PER_BUCKET];
};

static inline uint16_t sf_sent_epoch(const struct sf_sent_names *sent)
{
    return (uint16_t)(sent->count / SF_NAMES_PER_EPOCH + 1);
}

static inline _Atomic uint64_t *sf_sent_bucket(struct sf_sent_names *sent, uint64_t key)
{
    return sent->buckets[key % SF_SENT_BUCKETS];
}

static inline uint64_t sf_sent_entry(uint64_t key, uint16_t epoch)
{
    return (key & ~(uint64_t)UINT16_MAX) | epoch;
}

static inline bool sf_names_were_sent(struct sf_sent_names *sent, uint64_t key, uint16_t epoch)
{
    _Atomic uint64_t *bucket = sf_sent_bucket(sent, key);
    for (size_t i = 0; i < SF_SENT_KEYS_PER_BUCKET; i++)
        if (atomic_load_explicit(&bucket[i], memory_order_acquire) == sf_sent_entry(key, epoch))
            return true;
    return false;
}

/* Only once their message is in the queue, so that any that relies on them comes after it. */
static inline void sf_note_sent_names(struct sf_sent_names *sent, uint64_t key, uint16_t epoch)
{
    _Atomic uint64_t *bucket = sf_sent_bucket(sent, key);
    size_t way = sent->count++ % SF_SENT_KEYS_PER_BUCKET;
    for (size_t i = SF_SENT_KEYS_PER_BUCKET; i-- > 0;)
        if ((uint16_t)bucket[i] != epoch || bucket[i] == sf_sent_entry(key, epoch))
            way = i;
    bucket[way] = sf_sent_entry(key, epoch);
}

/* For a new receiver. */
static inline void sf_forget_sent_names(struct sf_sent_names *sent)
{
    sent->count += SF_NAMES_PER_EPOCH;
}

#endif

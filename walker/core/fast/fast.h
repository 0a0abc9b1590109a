/* What the agent needs of the accelerated walker, beyond sf_walker_create(). */
#ifndef SF_CORE_FAST_H
#define SF_CORE_FAST_H

#include "walker/core/fast/in_process.h"
#include "walker/core/hotspot/vm.h"
#include "walker/core/walk/describe.h"

#define SF_METHOD_BUCKETS (1U << 15)
#define SF_METHODS_PER_BUCKET 4

/* The jmethodIDs and bytecodes of Methods, where an id points at its Method. Each word is checked
 * by itself when it is used, so walkers on many threads can share one. */
struct sf_method_cache {
    _Alignas(SF_CACHE_LINE) struct sf_cached_method {
        _Atomic uint64_t id;           /* below 16 bits of the Method's hash */
        _Atomic uint64_t const_method; /* below the size of its bytecodes */
    } buckets[SF_METHOD_BUCKETS][SF_METHODS_PER_BUCKET];
};

/* It lasts until the process ends. NULL if there is no memory. */
struct sf_method_cache *sf_method_cache_create(void);

/* The id must point at the Method, and that be of its class's current version. */
void sf_method_cache_add(struct sf_method_cache *cache, uint64_t method, uint64_t id,
                         uint64_t const_method, uint16_t code_size);

/* It borrows the JVM's tables from `vm`, as sf_reference_create() does. `in_process` belongs to the
 * target's view. It and `methods` may be NULL. */
struct sf_walker *sf_fast_create(const struct sf_target *target, const struct sf_vm *vm,
                                 struct sf_in_process *in_process, struct sf_method_cache *methods,
                                 struct sf_error *error);

/* A walker that was created with no `vm` knows only native code, until it is given one here. */
void sf_fast_meet_jvm(struct sf_walker *walker, const struct sf_vm *vm,
                      struct sf_method_cache *methods);

/* Asks for a huge page for the caches. Until then they have small ones, and only those in use. */
void sf_fast_expect_use(struct sf_walker *walker);

/* Prefetches what a walk of these frames would need. Any frames will do. */
void sf_fast_expect_frames(struct sf_walker *walker, const struct sf_frame *frames, size_t count);

/* The rest is for the frames of sf_walk(), in this order. Where a Method is not cached, each saves
 * system calls for those after it. */

void sf_fast_add_method_ids(struct sf_walker *walker, struct sf_trace *trace, bool wants_lines);

/* Does what sf_prune_chains() does. */
void sf_fast_prune_chains(struct sf_walker *walker, struct sf_trace *trace);

/* Frames with the same key have the same names, but for a Java frame's file and line, however long
 * the process lives. 0 if there is no such key. */
uint64_t sf_names_key(const struct sf_walker *walker, const struct sf_frame *frame);

/* Of a Java frame. */
int32_t sf_fast_line(struct sf_walker *walker, const struct sf_frame *frame);

#define SF_FRAMES_PER_BATCH 80

/* Speeds up naming the first so many frames: by the next function if the detail is SF_DETAIL_ALL,
 * and otherwise by sf_describe_into(). */
void sf_prefetch_names(struct sf_walker *walker, const struct sf_frame *frames, size_t count,
                       enum sf_detail detail);

/* Gives what sf_describe_into() does with SF_DETAIL_ALL. */
void sf_fast_describe(struct sf_walker *walker, const struct sf_frame *frame,
                      struct sf_text_buffer *room, struct sf_description *description);

#endif

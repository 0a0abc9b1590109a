/* Continuations, and the stack chunks in the Java heap that hold their frozen frames. */
#ifndef SF_CORE_CHUNKS_H
#define SF_CORE_CHUNKS_H

#include "walker/core/hotspot/vm.h"

#define SF_MAX_CHUNKS 65536
#define SF_MAX_NESTED_CONTINUATIONS 1024

/* Field offsets, looked up on first use. Zero-initialise it. */
struct sf_chunk_layout {
    uint64_t continuation_class;
    uint32_t tail;
    uint32_t thread_cont, continuation_parent;
    uint64_t chunk_class;
    uint32_t parent, size, sp, bottom, argument_size, pc;
    uint64_t stack;
};

struct sf_chunk {
    uint64_t parent;        /* the chunk with the next older frames, or 0 */
    struct sf_range whole;  /* the object */
    struct sf_range frames; /* from the top frame's sp; its saved fp and pc lie just below */
    uint64_t pc;            /* the top frame's, or 0 where the field cannot be found */
};

/* The youngest chunk, or 0. Fails if the object is not a jdk.internal.vm.Continuation. */
bool sf_continuation_tail(const struct sf_vm *vm, struct sf_chunk_layout *layout,
                          uint64_t continuation, uint64_t *chunk);

/* The continuation that has `nesting` others around it, by way of the carrier's Thread object. */
bool sf_mounted_continuation(const struct sf_vm *vm, struct sf_chunk_layout *layout,
                             uint64_t java_thread, unsigned nesting, uint64_t *continuation);

bool sf_chunk_read(const struct sf_vm *vm, struct sf_chunk_layout *layout, uint64_t address,
                   struct sf_chunk *chunk);

/* The nmethod of Continuation.enterSpecial, or 0. sf_continuation_tail() must have succeeded. */
uint64_t sf_continuation_enter_code(const struct sf_vm *vm, const struct sf_chunk_layout *layout);

#endif

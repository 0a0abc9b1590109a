#ifndef SF_REPLAY_READ_STOPPED_VIRTUAL_THREADS_H
#define SF_REPLAY_READ_STOPPED_VIRTUAL_THREADS_H

#include "replay/read/stopped/stopped_jvm.h"
#include "replay/read/stopped/thread_objects.h"

#define SF_VIRTUAL_THREAD_STATES 7

/* The fields and constants of java.lang.VirtualThread. */
struct sf_virtual_thread_class {
    const struct sf_vm *vm;
    uint64_t klass;
    uint32_t state, carrier, continuation;
    int32_t state_values[SF_VIRTUAL_THREAD_STATES]; /* -1 where there is no such constant */
    int32_t suspended_bit;
};

struct sf_virtual_thread_class sf_virtual_thread_class_of(const struct sf_vm *vm, uint64_t object);

/* Describes a java.lang.VirtualThread that has no carrier. */
struct sf_input_thread sf_unmounted_thread(struct sf_stopped_jvm *jvm,
                                           const struct sf_virtual_thread_class *type,
                                           struct sf_thread_objects *objects, uint64_t object);

/* Appends the unmounted virtual threads, in the order of their ids. False if memory ran out. */
bool sf_add_virtual_threads(struct sf_stopped_jvm *jvm);

#endif

/* The interface of a walker that `surefoot check --walker LIBRARY:SYMBOL` can grade. The library
 * need not link Surefoot: it uses only the types of surefoot.h. */
#ifndef SUREFOOT_GUEST_H
#define SUREFOOT_GUEST_H

#include "surefoot.h"

#ifdef __cplusplus
extern "C" {
#endif

struct sf_guest_target {
    enum sf_arch arch;
    struct sf_memory memory;
    /** The address of one of libjvm's gHotSpotVM* variables, or 0. */
    uint64_t (*variable)(const struct sf_guest_target *target, const char *name);
    const void *reserved;
    /** The walker's own. It is NULL at a pack's first snapshot, and is kept until its last. */
    void *state;
};

/** Fills `trace`, which arrives empty and ending at SF_END_ROOT. A Java frame needs its kind,
 * method and bci. A walk with a stub or native frame in it is judged on its physical frames too. */
typedef void sf_guest_walker(struct sf_guest_target *target, const struct sf_thread *thread,
                             struct sf_trace *trace);

#ifdef __cplusplus
}
#endif

#endif

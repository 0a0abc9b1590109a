/* The two kinds of walker that `surefoot check --walker LIBRARY:SYMBOL` can grade: SYMBOL is an
 * sf_guest_walker function, or a struct sf_in_process_walker. The library need not link Surefoot:
 * it uses only the types of surefoot.h. docs/walkers.md is the guide. */
#ifndef SUREFOOT_GUEST_H
#define SUREFOOT_GUEST_H

#include "surefoot.h"

#include <pthread.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A walker that reads memory through a callback. */

struct sf_guest_target {
    enum sf_arch arch;
    struct sf_memory memory;
    /** The address of one of libjvm's gHotSpotVM* variables, or 0. */
    uint64_t (*variable)(const struct sf_guest_target *target, const char *name);
    const void *reserved;
    /** The walker's own. It is NULL at a pack's first snapshot and after a crash, and is otherwise
     * kept. */
    void *state;
};

/** Fills `trace`, which arrives empty and ending at SF_END_ROOT. A Java frame needs its kind,
 * method and bci. A walk with a stub or native frame in it is judged on its physical frames too. */
typedef void sf_guest_walker(struct sf_guest_target *target, const struct sf_thread *thread,
                             struct sf_trace *trace);

/* A walker that was written to run inside the JVM, and dereferences pointers. It gets a process in
 * which the snapshot stands at its own addresses, and dlsym() finds the gHotSpotVM* variables. */

struct sf_guest_symbol {
    const char *name; /**< mangled */
    const char *start;
    size_t size;
};

struct sf_guest_library {
    const char *name; /**< the file's base name */
    const char *base; /**< what the loader added to the file's addresses */
    const char *start, *end;
    /** The functions that the pack's stacks point into, by address; then any gHotSpotVM*. */
    const struct sf_guest_symbol *symbols;
    size_t symbol_count;
    /** Their unwind data, as PT_GNU_EH_FRAME would give it; or NULL. */
    const char *eh_frame_hdr;
};

/** It lasts as long as the process, with all that it points to. */
struct sf_guest_jvm {
    int version;                              /**< 8, 11, ... */
    const char *release;                      /**< as "17.0.18+8" */
    const struct sf_guest_library *libraries; /**< by address */
    size_t library_count;
    pthread_key_t thread_key; /**< as in HotSpot, its value is the current JavaThread, or NULL */
};

struct sf_guest_range {
    const char *start, *end;
};

/** It lasts for one walk. */
struct sf_guest_sample {
    void *ucontext;              /**< as a signal handler's third argument */
    void *java_thread;           /**< or NULL */
    struct sf_guest_range stack; /**< the thread's whole stack, or empty if that is not known */
    /** The memory that the snapshot holds, by address. Other bytes on the same pages are zero, and
     * other pages fault. */
    const struct sf_guest_range *readable;
    size_t readable_count;
};

#define SF_IN_PROCESS_VERSION 1

struct sf_in_process_walker {
    int version; /**< SF_IN_PROCESS_VERSION */
    /** Called once in each process, with a snapshot in place. False if the walker does not support
     * this JVM, whose snapshots are then incomplete. May be NULL. */
    bool (*start)(const struct sf_guest_jvm *jvm);
    /** JVMTI's DynamicCodeGenerated: called before the first walk that can meet the stub. The name
     * lasts for the call. May be NULL. */
    void (*add_stub)(const char *name, const void *start, int size);
    /** Called on the thread's own stack, below its red zone. Fills `trace` as an sf_guest_walker
     * does, except that a Java frame may have its `method_id` in place of its `method`. */
    void (*walk)(const struct sf_guest_sample *sample, struct sf_trace *trace);
};

#ifdef __cplusplus
}
#endif

#endif

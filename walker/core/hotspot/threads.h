/* JavaThreads, and the anchors in which they note their last Java frame. */
#ifndef SF_CORE_THREADS_H
#define SF_CORE_THREADS_H

#include "walker/core/hotspot/vm.h"

#define SF_MAX_THREADS (1U << 20)

/* _thread_in_Java, in every release. The next number is _thread_in_Java_trans. */
#define SF_THREAD_IN_JAVA 8

struct sf_java_thread {
    uint64_t address;
    uint64_t tid; /* 0 while it starts or ends, and on Zero */
    int state;    /* HotSpot's JavaThreadState */
    struct sf_range stack;
};

/* Zero-initialise one to start at the first thread. */
struct sf_thread_cursor {
    uint64_t index;
    uint64_t previous;
};

struct sf_anchor {
    uint64_t sp; /* 0 if the anchor is not set */
    uint64_t pc; /* 0 if it is the word below sp */
    uint64_t fp;
};

/* False after the last thread, or where the list is unreadable. */
bool sf_java_thread_next(const struct sf_vm *vm, struct sf_thread_cursor *cursor,
                         struct sf_java_thread *thread);

/* A JavaThread leaves the list before it is freed. Takes time linear in the threads. */
bool sf_java_thread_is_listed(const struct sf_vm *vm, uint64_t address);

bool sf_java_thread_read(const struct sf_vm *vm, uint64_t address, struct sf_java_thread *thread);

/* Reads the JavaFrameAnchor at this address. */
bool sf_anchor_read(const struct sf_vm *vm, uint64_t address, struct sf_anchor *anchor);

#endif

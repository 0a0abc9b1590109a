/* The agent's walkers. Each serves one signal handler at a time, which takes it without a lock. */
#ifndef SF_AGENT_POOL_H
#define SF_AGENT_POOL_H

#include "walker/live/agent/libraries.h"
#include "walker/live/message.h"
#include "walker/live/own_memory.h"

/* A thread that is preempted in its handler keeps its slot, so the need is not known beforehand. */
#define SF_MAX_SLOTS 64
#define SF_SLOT_FRAMES (1U << 16)

struct sf_walker_slot;

/* Runs on the slot's stack, and may change errno. */
typedef void sf_walker_slot_task(struct sf_walker_slot *slot, void *argument);

/* Its buffers take memory only as far as a walk has reached into them. */
struct sf_walker_slot {
    _Atomic bool is_taken;
    bool
        is_inside_agent; /* `thread` stands in the agent's own code, having been given no context */
    void *stack_top;
    sf_walker_slot_task *task;
    void *argument;
    const ucontext_t *context;

    struct sf_walker *walker;  /* it knows only native code until the pool is open */
    struct sf_modules modules; /* which the walker points to */
    struct sf_thread thread;   /* the calling one */
    size_t last_count;         /* of `frames`, after the last mixed walk */
    struct sf_memory view;     /* of `memory` */
    struct sf_walk_memory memory;

    sigset_t saved_signals;
    struct sf_own_modules own_modules;
    struct sf_frame frames[SF_SLOT_FRAMES];
    _Alignas(max_align_t) char scratch[SF_MAX_MESSAGE_SIZE];
};

/* Creates the first slots, and starts the thread that reads symbols and adds slots. */
bool sf_pool_prepare(uint64_t address_in_jvm, struct sf_error *error);

/* Reads the JVM's tables, once. The JVM must have made its interpreter. NULL on failure. */
const struct sf_vm *sf_pool_read_jvm(struct sf_error *error);

/* Gives those tables to each walker. */
bool sf_pool_open(struct sf_error *error);

/* The cache that all walkers share, once the pool is open. */
struct sf_method_cache *sf_pool_methods(void);

/* Signal-safe. NULL until the pool is open. Any thread may read through it. */
const struct sf_vm *sf_pool_vm(void);

/* Signal-safe, and takes little of the caller's stack. Runs the task with a slot, whose `thread` is
 * at `context` or, if that is NULL, here and now. False if no slot is free. */
bool sf_pool_run(const ucontext_t *context, sf_walker_slot_task *task, void *argument);

/* Returns once every task that was under way has ended, or false after some seconds. */
bool sf_pool_await_tasks(void);

#endif

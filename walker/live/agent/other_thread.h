/* Walks of a thread that is suspended, on behalf of another. */
#ifndef SF_AGENT_OTHER_THREAD_H
#define SF_AGENT_OTHER_THREAD_H

#include "walker/live/agent/pool.h"

/* As an embedder gives them. Unless `env` is NULL, neither is trusted. */
struct sf_wanted_thread {
    const JNIEnv *env;
    const ucontext_t *context;
};

/* The context for sf_pool_run(). */
static inline const ucontext_t *sf_own_context(const struct sf_wanted_thread *wanted)
{
    return wanted->env ? NULL : wanted->context;
}

enum surefoot_status sf_turn_to_other_thread(struct sf_walker_slot *slot,
                                             const struct sf_wanted_thread *wanted, int32_t *tid);

/* For a task of an open pool. If the wanted thread is not the calling one, it takes that one's
 * place in the slot and in `tid`. */
static inline enum surefoot_status
sf_turn_to_thread(struct sf_walker_slot *slot, const struct sf_wanted_thread *wanted, int32_t *tid)
{
    return wanted->env ? sf_turn_to_other_thread(slot, wanted, tid) : SUREFOOT_OK;
}

#endif

/* The sampler needs a clock for each thread that signals that thread, and macOS has none. */
#include "walker/core/base/error.h"
#include "walker/live/agent/profile.h"
#include "walker/live/sampler/sampler.h"

bool sf_profile_start(const struct sf_profile_order *order, bool is_jvm_new, struct sf_error *error)
{
    (void)order;
    (void)is_jvm_new;
    return sf_fail(error, "the agent can profile only on Linux; on macOS it walks stacks for a "
                          "profiler that embeds it");
}

/* With no profile under way, these have nothing to do. */

void sf_profile_meet_jvm(jvmtiEnv *jvmti, JNIEnv *env)
{
    (void)jvmti;
    (void)env;
}

void sf_profile_fail(const struct sf_error *error)
{
    (void)error;
}

void sf_profile_note_thread(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, enum sf_message_kind kind)
{
    (void)jvmti;
    (void)env;
    (void)thread;
    (void)kind;
}

void sf_profile_end_with_vm(jvmtiEnv *jvmti, JNIEnv *env)
{
    (void)jvmti;
    (void)env;
}

void sf_sampler_add_this_thread(void)
{
}

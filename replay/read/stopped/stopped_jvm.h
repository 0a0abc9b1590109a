/* What the readers of a core file and of a ptrace-stopped process share. */
#ifndef SF_REPLAY_READ_STOPPED_STOPPED_JVM_H
#define SF_REPLAY_READ_STOPPED_STOPPED_JVM_H

#include "replay/read/input/input.h"
#include "walker/api/image.h"

/* A reader puts one first in its own struct, zeroed, and sets target.arch and target.memory. */
struct sf_stopped_jvm {
    struct sf_input input;
    struct sf_target target;
    struct sf_module_list *modules;
    SF_ARRAY(struct sf_input_thread) threads;
    bool has_failing_thread;
    size_t failing_thread; /* the index of the thread in HotSpot's error handler */
    struct sf_crash crash;
    struct sf_mappings map; /* of all memory, for the crash */
    bool out_of_memory;
};

/* Call sf_stopped_jvm_deinit() even after a failure. */
bool sf_stopped_jvm_init(struct sf_stopped_jvm *jvm, const char *kind,
                         const struct sf_input_ops *ops, struct sf_error *error);
void sf_stopped_jvm_deinit(struct sf_stopped_jvm *jvm);

/* A copy that lasts as long as the input. NULL for "", and if memory ran out. */
const char *sf_stopped_jvm_copy_text(struct sf_stopped_jvm *jvm, const char *text);

/* Call it once the modules are listed. If VMStructs cannot be read, it adds a note, and the walker
 * gives only native frames. False if memory ran out. */
bool sf_stopped_jvm_create_walker(struct sf_stopped_jvm *jvm);

bool sf_stopped_jvm_find(const struct sf_stopped_jvm *jvm, uint64_t tid, size_t *index);

/* For sf_input_ops.thread. */
const struct sf_input_thread *sf_stopped_jvm_thread(struct sf_input *input, size_t index);

/* NULL if the input is neither a core nor a process. */
static inline struct sf_stopped_jvm *sf_as_stopped_jvm(struct sf_input *input)
{
    return input->ops->thread == sf_stopped_jvm_thread ? (struct sf_stopped_jvm *)input : NULL;
}

static inline uint64_t sf_thread_sp(const struct sf_target *target, const struct sf_thread *thread)
{
    return thread->registers.value[sf_arch_info(target->arch)->sp];
}

#endif

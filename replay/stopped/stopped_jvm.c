#include "stopped/stopped_jvm.h"

#include "core/hotspot/vm.h"
#include "core/support/error.h"
#include "stack/native_walk.h"

#include <stdlib.h>
#include <string.h>

static const struct sf_input_thread *thread_at(struct sf_input *input, size_t index)
{
    return &((struct sf_stopped_jvm *)input)->threads.items[index];
}

bool sf_stopped_jvm_init(struct sf_stopped_jvm *jvm, const char *kind,
                         void (*close)(struct sf_input *input), struct sf_error *error)
{
    jvm->ops = (struct sf_input_ops){thread_at, NULL, close};
    jvm->input = (struct sf_input){.ops = &jvm->ops, .kind = kind, .target = &jvm->target};
    jvm->input.vm.os = "linux";
    jvm->modules = sf_module_list_create();
    if (!jvm->modules)
        return sf_fail_no_memory(error);
    jvm->target.modules = sf_module_list_modules(jvm->modules);
    return true;
}

void sf_stopped_jvm_deinit(struct sf_stopped_jvm *jvm)
{
    for (size_t i = 0; i < jvm->strings.count; i++)
        free(jvm->strings.items[i]);
    free((void *)jvm->strings.items);
    free(jvm->threads.items);
    sf_module_list_destroy(jvm->modules);
}

const char *sf_stopped_jvm_keep(struct sf_stopped_jvm *jvm, const char *text)
{
    if (!*text)
        return NULL;
    char *copy = strdup(text);
    if (copy && sf_array_push(&jvm->strings, copy))
        return copy;
    free(copy);
    jvm->out_of_memory = true;
    return NULL;
}

static bool walk_native_frames(struct sf_input *input, const struct sf_input_thread *thread,
                               struct sf_stack *stack)
{
    return sf_stack_add_native_frames(stack, input->target, &thread->thread.registers);
}

bool sf_stopped_jvm_attach(struct sf_stopped_jvm *jvm)
{
    struct sf_input *input = &jvm->input;
    struct sf_error error;
    input->vm.arch = sf_arch_info(jvm->target.arch)->name;
    input->walker = sf_walker_create(&jvm->target, &error);
    if (!input->walker) {
        jvm->ops.walk = walk_native_frames;
        return sf_input_note(
            input, "only native frames are shown: %s",
            sf_module_of_jvm(jvm->target.modules)
                ? error.message
                : "libjvm.so, which describes the JVM's structures, is not at hand");
    }
    const struct sf_vm *vm = sf_walker_vm(input->walker);
    input->vm.version = vm->release[0] ? vm->release : NULL;
    return true;
}

bool sf_stopped_jvm_find(const struct sf_stopped_jvm *jvm, uint64_t tid, size_t *index)
{
    for (size_t i = 0; tid && i < jvm->threads.count; i++) {
        if (jvm->threads.items[i].tid == tid) {
            *index = i;
            return true;
        }
    }
    return false;
}

#include "replay/read/stopped/stopped_jvm.h"

#include "walker/api/inspection.h"

#include <stdlib.h>

static const struct sf_image *image_at(struct sf_input *input, uint64_t address, uint64_t *base)
{
    const struct sf_stopped_jvm *jvm = (struct sf_stopped_jvm *)input;
    const struct sf_module *module = sf_module_at(jvm->target.modules, address);
    *base = module ? module->base : 0;
    return module ? sf_module_list_image(jvm->modules, address) : NULL;
}

bool sf_stopped_jvm_init(struct sf_stopped_jvm *jvm, const char *kind,
                         const struct sf_input_ops *ops, struct sf_error *error)
{
    jvm->input =
        (struct sf_input){.ops = ops, .kind = kind, .target = &jvm->target, .image_at = image_at};
    jvm->modules = sf_module_list_create();
    if (!jvm->modules)
        return sf_fail_no_memory(error);
    jvm->target.modules = sf_module_list_modules(jvm->modules);
    return true;
}

void sf_stopped_jvm_deinit(struct sf_stopped_jvm *jvm)
{
    free(jvm->threads.items);
    sf_mappings_deinit(&jvm->map);
    sf_module_list_destroy(jvm->modules);
}

const char *sf_stopped_jvm_copy_text(struct sf_stopped_jvm *jvm, const char *text)
{
    const char *copy = *text ? sf_pool_copy_text(&jvm->input.pool, text) : NULL;
    jvm->out_of_memory |= jvm->input.pool.failed;
    return copy;
}

bool sf_stopped_jvm_create_walker(struct sf_stopped_jvm *jvm)
{
    struct sf_input *input = &jvm->input;
    struct sf_error error;
    input->vm.arch = sf_arch_info(jvm->target.arch)->name;
    input->walker = sf_walker_create(&jvm->target, &error);
    if (!input->walker) {
        struct sf_error no_memory;
        input->native_only = true;
        input->walker = sf_reference_create(&jvm->target, NULL, &no_memory);
        return input->walker &&
               sf_input_note(input, "only native frames are shown: %s",
                             sf_module_of_jvm(jvm->target.modules)
                                 ? error.message
                                 : "libjvm, which describes the JVM's structures, is not at hand");
    }
    sf_vm_summary_read_version(&input->vm, sf_walker_vm(input->walker));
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

const struct sf_input_thread *sf_stopped_jvm_thread(struct sf_input *input, size_t index)
{
    return &((struct sf_stopped_jvm *)input)->threads.items[index];
}

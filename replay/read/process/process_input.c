#include "replay/read/process/process_input.h"

#include "replay/read/input/file_finder.h"
#include "replay/read/process/process_memory.h"
#include "replay/read/process/tracer.h"
#include "replay/read/stopped/crash.h"
#include "replay/read/stopped/identities.h"
#include "replay/read/stopped/virtual_threads.h"
#include "walker/api/debug_info.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct process_input {
    struct sf_stopped_jvm jvm;
    struct sf_process_memory *memory;
    struct sf_tracer tracer;
};

static bool check_access(pid_t pid, struct sf_error *error)
{
    char byte = 0;
    if (sf_process_read(pid, 0, &byte, 1) || errno == EFAULT)
        return true;
    if (errno == ESRCH || errno == ENOENT)
        return sf_fail(error, "there is no such process");
    return sf_fail(error, "cannot read it: %s (" SF_TRACING_ADVICE ")", strerror(errno));
}

static bool load_modules(struct sf_stopped_jvm *jvm, pid_t pid,
                         const struct sf_input_options *options, struct sf_error *error)
{
    if (!sf_module_list_refresh_with(jvm->modules, pid,
                                     &(struct sf_image_hook){sf_prepare_image, options}, error))
        return false;
    const struct sf_module *libjvm = sf_module_of_jvm(jvm->target.modules);
    if (!libjvm)
        return sf_fail(error, "it is not a HotSpot JVM: no library exports gHotSpotVMStructs");
    if (sf_image_layout(sf_module_list_image(jvm->modules, libjvm->start))->arch != SF_HOST_ARCH)
        return sf_fail(error, "it runs in an emulator, which hides its registers: walk its core");
    for (size_t i = 0; i < jvm->target.modules->count; i++) {
        const struct sf_image *image =
            sf_module_list_image(jvm->modules, jvm->target.modules->items[i].start);
        if (image)
            sf_image_load_debug_info(image);
    }
    return sf_module_list_cover_all(jvm->modules, error);
}

static bool add_threads(struct process_input *self)
{
    for (size_t i = 0; i < self->tracer.tracees.count; i++) {
        const struct sf_tracee *tracee = &self->tracer.tracees.items[i];
        if (tracee->state == SF_TRACEE_GONE)
            continue;
        struct sf_input_thread thread = {
            .thread.registers = sf_tracee_registers(&self->tracer, tracee),
            .tid = (uint64_t)tracee->tid,
        };
        if (!sf_array_push(&self->jvm.threads, thread) ||
            (tracee->state == SF_TRACEE_STOPPING &&
             !sf_input_note(&self->jvm.input,
                            "thread %d did not stop, so only its pc and sp are known",
                            (int)tracee->tid)))
            return false;
    }
    return true;
}

static bool add_kernel_names(struct process_input *self)
{
    for (size_t i = 0; i < self->jvm.threads.count; i++) {
        struct sf_input_thread *thread = &self->jvm.threads.items[i];
        char name[32];
        if (thread->name)
            continue;
        sf_tracee_name(&self->tracer, (pid_t)thread->tid, name, sizeof name);
        thread->name = sf_stopped_jvm_copy_text(&self->jvm, name);
    }
    return !self->jvm.out_of_memory;
}

/* Symbols, unwind rules and debug information are loaded before the JVM is stopped, which keeps its
 * pause short. */
static bool load(struct process_input *self, pid_t pid, const struct sf_input_options *options,
                 struct sf_error *error)
{
    struct sf_stopped_jvm *jvm = &self->jvm;
    if (!check_access(pid, error) || !load_modules(jvm, pid, options, error))
        return false;
    self->memory = sf_process_memory_create(pid);
    if (!self->memory)
        return sf_fail_no_memory(error);
    jvm->input.vm.pid = (uint64_t)pid;
    jvm->input.vm.os = "linux";
    jvm->target.arch = SF_HOST_ARCH;
    jvm->target.memory = sf_process_memory_view(self->memory);
    if (!sf_stopped_jvm_create_walker(jvm))
        return sf_fail_no_memory(error);

    if (!sf_tracer_stop_all(&self->tracer, pid, error) || !load_modules(jvm, pid, options, error))
        return false;
    sf_process_memory_invalidate(self->memory);
    bool loaded = add_threads(self) && sf_identify_threads(jvm) && sf_name_remaining_threads(jvm) &&
                  add_kernel_names(self) &&
                  (!jvm->has_failing_thread ||
                   (sf_mappings_read(&jvm->map, pid, error) &&
                    sf_stopped_jvm_mark_crashed(jvm, jvm->failing_thread, NULL))) &&
                  (!options->virtual_threads || sf_add_virtual_threads(jvm));
    jvm->input.thread_count = jvm->threads.count;
    return loaded || sf_fail_no_memory(error);
}

void sf_process_input_resume(struct sf_input *input)
{
    sf_tracer_resume_all(&((struct process_input *)input)->tracer);
}

static void close_process(struct sf_input *input)
{
    struct process_input *self = (struct process_input *)input;
    sf_tracer_resume_all(&self->tracer);
    sf_process_memory_destroy(self->memory);
    sf_stopped_jvm_deinit(&self->jvm);
    free(self);
}

static const struct sf_input_ops ops = {sf_stopped_jvm_thread, NULL, close_process};

struct sf_input *sf_process_input_open(pid_t pid, const struct sf_input_options *options,
                                       struct sf_error *error)
{
    struct process_input *self = calloc(1, sizeof *self);
    if (!self) {
        sf_fail_no_memory(error);
        return NULL;
    }
    struct sf_error cause;
    if (sf_stopped_jvm_init(&self->jvm, "process", &ops, &cause) &&
        load(self, pid, options, &cause))
        return &self->jvm.input;
    sf_input_close(&self->jvm.input);
    sf_fail(error, "process %d: %s", (int)pid, cause.message);
    return NULL;
}

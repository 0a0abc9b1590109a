#include "replay/read/hserr/hserr.h"

#include "replay/read/hserr/disassembly.h"
#include "replay/read/hserr/reported.h"
#include "replay/read/hserr/walk.h"
#include "replay/read/input/examine.h"
#include "walker/api/base.h"

#include <stdlib.h>
#include <string.h>

struct hserr_input {
    struct sf_input input;
    struct sf_log log;
    struct sf_log_binaries binaries;
    struct sf_stack reported[SF_COUNT_OF(((struct sf_log *)0)->threads)];
    struct sf_log_walker walker; /* has no `flow` if the log cannot be walked */
};

static const struct sf_input_thread *select_thread(struct sf_input *input, size_t index)
{
    return &((struct hserr_input *)input)->log.threads[index].info;
}

static bool walk_thread(struct sf_input *input, const struct sf_input_thread *thread,
                        struct sf_stack *stack)
{
    const struct hserr_input *self = (struct hserr_input *)input;
    if (thread == &self->log.threads[0].info && self->walker.flow)
        return sf_log_walk(&self->walker, stack);
    stack->end = sf_end_name(SF_END_UNKNOWN_REGISTER);
    return true;
}

static void close_input(struct sf_input *input)
{
    struct hserr_input *self = (struct hserr_input *)input;
    if (self->walker.flow)
        sf_flow_destroy(self->walker.flow);
    for (size_t i = 0; i < SF_COUNT_OF(self->reported); i++)
        sf_stack_deinit(&self->reported[i]);
    sf_log_binaries_deinit(&self->binaries);
    sf_log_deinit(&self->log);
    free(self);
}

static bool prepare_walker(struct hserr_input *self, struct sf_error *error)
{
    struct sf_log *log = &self->log;
    enum sf_arch arch = SF_ARCH_X86_64;
    if (!sf_log_arch(log, &arch) || !log->has_registers)
        return sf_input_note(&self->input, "the log has no registers that Surefoot can use: it "
                                           "gives only the frames that the JVM printed") ||
               sf_fail_no_memory(error);
    self->walker = (struct sf_log_walker){
        .log = log,
        .binaries = &self->binaries,
        .reported = &self->reported[0],
        .arch = sf_arch_info(arch),
        .memory = sf_log_bytes_memory(&log->bytes),
    };
    self->walker.flow = sf_flow_create(arch, &self->walker.memory, error);
    if (!self->walker.flow)
        return false;
    sf_log_disassemble(self->walker.flow, &log->crash);
    log->crash.place = sf_log_crash_place(&self->walker);
    return true;
}

static const struct sf_image *image_at(struct sf_input *input, uint64_t address, uint64_t *base)
{
    return sf_log_image_at(&((struct hserr_input *)input)->binaries, address, base);
}

static bool read_log_or_files(void *context, uint64_t address, void *out, size_t size)
{
    struct hserr_input *self = context;
    struct sf_memory logged = sf_log_bytes_memory(&self->log.bytes);
    if (sf_read(&logged, address, out, size))
        return true;
    uint64_t base = 0;
    const struct sf_image *image = image_at(&self->input, address, &base);
    struct sf_bytes code = image ? sf_image_bytes_at(image, address - base) : (struct sf_bytes){0};
    return code.data && code.size >= size && memcpy(out, code.data, size);
}

static bool examine(struct hserr_input *self)
{
    struct sf_log *log = &self->log;
    return sf_crash_examine(&log->crash,
                            &(struct sf_crash_scene){.memory = {read_log_or_files, self},
                                                     .map = &log->libraries.mappings,
                                                     .stack = log->stack});
}

static bool prepare(struct hserr_input *self, const struct sf_input_options *options)
{
    struct sf_log *log = &self->log;
    struct sf_input *input = &self->input;
    if (log->lines.more_logs &&
        !sf_input_note(input, "the file holds more than one crash: this is the first"))
        return false;
    if (!sf_log_binaries_find(&self->binaries, log, options, input))
        return false;
    for (size_t i = 0; i < log->thread_count; i++) {
        if (!sf_log_reported_stack(log, &self->binaries, &log->threads[i], &self->reported[i]))
            return false;
        log->threads[i].info.reported = &self->reported[i];
    }
    input->thread_count = log->thread_count;
    input->vm = log->vm;
    input->crash = &log->crash;
    return true;
}

struct sf_input *sf_hserr_open(const char *path, const struct sf_input_options *options,
                               struct sf_error *error)
{
    static const struct sf_input_ops ops = {
        .thread = select_thread, .walk = walk_thread, .close = close_input};
    struct hserr_input *self = calloc(1, sizeof *self);
    if (!self) {
        sf_fail_no_memory(error);
        return NULL;
    }
    self->input = (struct sf_input){.ops = &ops, .kind = "hs_err", .image_at = image_at};
    if (sf_log_read(&self->log, path, error) &&
        (prepare(self, options) || sf_fail_no_memory(error)) && prepare_walker(self, error) &&
        (examine(self) || sf_fail_no_memory(error)))
        return &self->input;
    sf_input_close(&self->input);
    return NULL;
}

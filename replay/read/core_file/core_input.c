#include "replay/read/core_file/core_input.h"

#include "replay/read/base/page_cache.h"
#include "replay/read/core_file/archives.h"
#include "replay/read/core_file/libraries.h"
#include "replay/read/stopped/identities.h"
#include "replay/read/stopped/virtual_threads.h"
#include "walker/api/hotspot.h"

#include <elf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A wild sp must not make the search for return addresses run through the whole heap. */
#define MAX_STACK_SIZE (UINT64_C(1) << 30)

struct core_input {
    struct sf_stopped_jvm jvm;
    struct sf_core_dump core;
    struct sf_file_finder finder;
    struct sf_core_libraries libraries;
    struct sf_archives archives;
    struct sf_input *log;
    struct sf_page_cache cache;
};

static bool read_page(void *context, uint64_t address, void *page, size_t size)
{
    struct core_input *self = context;
    struct sf_memory dumped = sf_core_dump_view(&self->core);
    if (sf_read(&dumped, address, page, size))
        return true;
    const struct sf_module *module = sf_module_at(self->jvm.target.modules, address);
    if (!module)
        return sf_archives_read_page(&self->archives, address, page);
    const struct sf_image *image = sf_module_list_image(self->jvm.modules, address);
    return image && !sf_image_is_copy(image) &&
           sf_image_constant_page(image, address - module->base, page, size);
}

static bool add_threads(struct core_input *self)
{
    for (size_t i = 0; i < self->core.threads.count; i++) {
        const struct sf_core_thread *found = &self->core.threads.items[i];
        struct sf_input_thread thread = {.thread.registers = found->registers, .tid = found->tid};
        const struct sf_core_segment *stack =
            sf_core_segment_at(&self->core, sf_thread_sp(&self->jvm.target, &thread.thread));
        thread.stack_end = stack ? stack->end : 0;
        if (found->tid == self->core.pid && self->core.program[0])
            thread.name = self->core.program;
        if (!sf_array_push(&self->jvm.threads, thread))
            return false;
    }
    return true;
}

/* The words on the stacks that point into native code. Loading the symbols of only those
 * functions is what makes a core quick to open. */
struct native_words {
    const struct sf_modules *modules;
    uint64_t budget; /* bytes of stack still to search: real stacks all fit in the file */
    bool gave_up;
    uint64_t address_mask; /* drops the signature of a return address */
    SF_ARRAY(uint64_t) addresses;
    struct sf_map seen;
    struct sf_map modules_seen; /* by their start */
};

static bool add_if_native_pc(struct native_words *words, uint64_t word)
{
    word &= words->address_mask;
    const struct sf_module *module = sf_module_at(words->modules, word);
    if (!module || word < module->code_start || word > module->code_end ||
        sf_map_find(&words->seen, word))
        return true;
    return sf_map_put(&words->seen, word, 0) &&
           sf_map_put(&words->modules_seen, module->start, 0) &&
           sf_array_push(&words->addresses, word);
}

static bool search_stack(struct core_input *self, uint64_t start, uint64_t end,
                         struct native_words *words)
{
    struct sf_memory dumped = sf_core_dump_view(&self->core);
    uint64_t page[SF_PAGE_SIZE / SF_WORD_SIZE];
    for (uint64_t at = start - start % SF_WORD_SIZE; at < end;) {
        size_t size = SF_PAGE_SIZE - at % SF_PAGE_SIZE;
        bool present = sf_read(&dumped, at, page, size);
        for (size_t i = 0; present && i < size / SF_WORD_SIZE; i++) {
            if (page[i] && !add_if_native_pc(words, page[i]))
                return false;
        }
        at = end - at > size ? at + size : end;
    }
    return true;
}

static bool search_thread(struct core_input *self, const struct sf_input_thread *thread,
                          struct native_words *words)
{
    const struct sf_registers *registers = &thread->thread.registers;
    bool searched = add_if_native_pc(words, registers->pc);
    for (unsigned i = 0; searched && i < SF_REGISTER_COUNT; i++)
        searched = add_if_native_pc(words, registers->value[i]);

    uint64_t sp = sf_thread_sp(&self->jvm.target, &thread->thread);
    uint64_t size = thread->stack_end - sp;
    if (thread->stack_end < sp || size > words->budget || size > MAX_STACK_SIZE) {
        words->gave_up = true; /* sp is on a signal stack, or is corrupt */
        return searched;
    }
    words->budget -= size;
    return searched && search_stack(self, sp, thread->stack_end, words);
}

static bool load_symbols_for_stacks(struct core_input *self, struct sf_error *error)
{
    struct sf_stopped_jvm *jvm = &self->jvm;
    struct native_words words = {.modules = jvm->target.modules,
                                 .budget = self->core.file_size,
                                 .address_mask =
                                     sf_walker_vm(jvm->input.walker)->arch->address_mask};
    bool covered = true;
    for (size_t i = 0; covered && i < jvm->threads.count; i++)
        covered = search_thread(self, &jvm->threads.items[i], &words);
    covered =
        covered && (!words.gave_up || sf_module_list_cover_all(jvm->modules, error)) &&
        sf_module_list_cover(jvm->modules, words.addresses.items, words.addresses.count, error) &&
        sf_core_libraries_note(&self->libraries, &self->finder, jvm->target.modules,
                               &words.modules_seen, &jvm->input);
    free(words.addresses.items);
    sf_map_deinit(&words.seen);
    sf_map_deinit(&words.modules_seen);
    return covered;
}

/* gcore has no segment for a mapped file that it leaves out. */
static bool list_memory(const struct sf_core_dump *core, struct sf_mappings *map)
{
    char anonymous[] = "";
    for (size_t i = 0; i < core->segments.count; i++) {
        const struct sf_core_segment *segment = &core->segments.items[i];
        struct sf_mapping mapping = {segment->start,
                                     segment->end,
                                     .readable = segment->flags & PF_R,
                                     .writable = segment->flags & PF_W,
                                     .executable = segment->flags & PF_X,
                                     .path = anonymous};
        if (!sf_mapping_at(&core->mappings, segment->start) && !sf_mappings_add(map, &mapping))
            return false;
    }
    for (size_t i = 0; i < core->mappings.count; i++) {
        if (!sf_mappings_add(map, &core->mappings.items[i]))
            return false;
    }
    if (map->count > 0)
        qsort(map->items, map->count, sizeof *map->items, sf_compare_first_words);
    return true;
}

static bool find_crash(struct core_input *self)
{
    const struct sf_core_thread *first = &self->core.threads.items[0];
    struct sf_signal_info last = self->core.signal;
    if (last.number != first->signal)
        last = (struct sf_signal_info){.number = first->signal, .code = SF_UNKNOWN_SIGNAL_CODE};
    struct sf_stopped_jvm *jvm = &self->jvm;
    size_t index = 0;
    bool killed = sf_signal_is_fatal(last.number) && sf_stopped_jvm_find(jvm, first->tid, &index);
    if (jvm->has_failing_thread && jvm->failing_thread != index)
        return sf_stopped_jvm_mark_crashed(jvm, jvm->failing_thread, NULL);
    if (killed || jvm->has_failing_thread)
        return sf_stopped_jvm_mark_crashed(jvm, index, killed ? &last : NULL);
    return first->tid || sf_mark_aborting_thread_crashed(jvm);
}

static bool had_libjvm(const struct sf_mappings *mappings)
{
    for (size_t i = 0; i < mappings->count; i++) {
        if (sf_is_libjvm(mappings->items[i].path))
            return true;
    }
    return false;
}

static bool load(struct core_input *self, const char *path, const struct sf_input_options *options,
                 struct sf_error *error)
{
    struct sf_stopped_jvm *jvm = &self->jvm;
    struct sf_core_dump *core = &self->core;
    if (!sf_core_dump_init(core, path, error))
        return false;
    jvm->input.vm.pid = core->pid;
    jvm->input.vm.os = core->os;
    jvm->target.arch = core->arch;
    sf_module_list_set_address_bits(jvm->modules, core->address_bits);
    self->cache.source = (struct sf_memory){read_page, self};
    jvm->target.memory = sf_page_cache_view(&self->cache);
    sf_file_finder_init(&self->finder, options, &core->mappings);
    self->archives = (struct sf_archives){core, &self->finder, .input = &jvm->input};
    if (!sf_core_libraries_load(&self->libraries, core, &self->finder, jvm->modules, error))
        return false;
    if (!sf_module_of_jvm(jvm->target.modules) && !had_libjvm(&core->mappings))
        return sf_fail(error, "the core is not from a HotSpot JVM: it names no libjvm");

    bool loaded =
        core->whole_size <= core->file_size ||
        sf_input_note(&jvm->input, "the core is truncated: it has %" PRIu64 " of %" PRIu64 " bytes",
                      core->file_size, core->whole_size);
    loaded = loaded && sf_stopped_jvm_create_walker(jvm) && add_threads(self) &&
             sf_identify_threads(jvm) && load_symbols_for_stacks(self, error) &&
             sf_name_remaining_threads(jvm) && list_memory(core, &jvm->map) && find_crash(self) &&
             (!options->virtual_threads || sf_add_virtual_threads(jvm));
    jvm->input.thread_count = jvm->threads.count;
    return loaded || sf_fail_no_memory(error);
}

static void close_core(struct sf_input *input)
{
    struct core_input *self = (struct core_input *)input;
    sf_input_close(self->log);
    sf_archives_deinit(&self->archives);
    sf_core_libraries_deinit(&self->libraries);
    sf_core_dump_deinit(&self->core);
    sf_stopped_jvm_deinit(&self->jvm);
    free(self);
}

static const struct sf_input_ops ops = {sf_stopped_jvm_thread, NULL, close_core};

struct sf_input *sf_core_input_open(const char *path, const struct sf_input_options *options,
                                    struct sf_error *error)
{
    struct core_input *self = calloc(1, sizeof *self);
    if (!self) {
        sf_fail_no_memory(error);
        return NULL;
    }
    self->core.fd = -1;
    if (sf_stopped_jvm_init(&self->jvm, "core", &ops, error) && load(self, path, options, error))
        return &self->jvm.input;
    sf_input_close(&self->jvm.input);
    return NULL;
}

static void add_crash_summary(struct sf_crash *crash, const struct sf_crash *logged)
{
    /* If the core shows only the final abort(), the log has the real signal and pc. */
    if (!crash->has_pc && !crash->has_address && (logged->has_pc || logged->signal))
        *crash = *logged;
    if (logged->message)
        crash->message = logged->message;
    if (!crash->compiling)
        crash->compiling = logged->compiling;
    /* Without libjvm's symbols, a fault in the report of an error was taken for the crash. */
    if (logged->abort != SF_ABORT_NONE && crash->has_pc)
        *crash = *logged;
    if (logged->abort != SF_ABORT_NONE)
        crash->abort = logged->abort;
}

static bool find_logged_thread(const struct sf_stopped_jvm *jvm, const struct sf_input *log,
                               uint64_t tid, size_t *index)
{
    uint64_t logged_pc = log->crash ? log->crash->pc : 0;
    if (logged_pc && jvm->crash.context_count > 0 && logged_pc != jvm->crash.pc)
        return false;
    /* Ids differ if the core was taken from outside a container. */
    bool same_pid = !log->vm.pid || log->vm.pid == jvm->input.vm.pid;
    return (same_pid && (!tid || sf_stopped_jvm_find(jvm, tid, index))) ||
           (logged_pc && logged_pc == jvm->crash.pc);
}

bool sf_core_input_add_log(struct sf_input *input, struct sf_input *log, struct sf_error *error)
{
    struct core_input *self = (struct core_input *)input;
    struct sf_stopped_jvm *jvm = &self->jvm;
    struct sf_input_thread logged = {0};
    if (log->thread_count > 0)
        logged = *log->ops->thread(log, 0);
    size_t index = 0;
    if (!find_logged_thread(jvm, log, logged.tid, &index))
        return sf_fail(error, "the core file and the log are from different crashes");
    if ((index > 0 || !input->crash) && !sf_stopped_jvm_mark_crashed(jvm, index, NULL))
        return sf_fail_no_memory(error);

    struct sf_input_thread *thread = &jvm->threads.items[0];
    thread->reported = logged.reported;
    if (!thread->name)
        thread->name = logged.name;
    if (!input->vm.version)
        input->vm.version = log->vm.version;
    if (log->crash)
        add_crash_summary(&jvm->crash, log->crash);
    thread->crashed = !jvm->crash.is_sent;
    self->log = log;
    return true;
}

#include "corpus/capture/capturer.h"

#include "walker/api/base.h"

#include <stdlib.h>

struct sf_capturer *sf_capturer_create(const struct sf_target *target,
                                       struct sf_pack_writer *writer, struct sf_error *error)
{
    struct sf_capturer *capturer = calloc(1, sizeof *capturer);
    if (!capturer) {
        sf_fail_no_memory(error);
        return NULL;
    }
    if (!sf_vm_init(&capturer->vm, target, error)) {
        free(capturer);
        return NULL;
    }
    capturer->writer = writer;
    capturer->pages.source = target->memory;
    capturer->vm.memory = sf_pages_view(&capturer->pages);
    capturer->flow = sf_flow_create(target->arch, &capturer->vm.memory, error);
    if (!capturer->flow) {
        sf_capturer_destroy(capturer);
        return NULL;
    }
    capturer->class_size = sf_type_size(capturer, "InstanceKlass");
    capturer->class_pool_offset = sf_member_offset(capturer, "InstanceKlass::_constants");
    sf_keep_jvm_constants(capturer);
    return capturer;
}

void sf_capturer_destroy(struct sf_capturer *capturer)
{
    if (!capturer)
        return;
    sf_flow_destroy(capturer->flow);
    sf_vm_deinit(&capturer->vm);
    sf_pages_deinit(&capturer->pages);
    free(capturer->scratch.items);
    free(capturer->variables.items);
    sf_map_deinit(&capturer->visited);
    sf_scrub_deinit(&capturer->scrub);
    free(capturer->regions.items);
    free(capturer->words.items);
    free(capturer->tracked_reads.items);
    free(capturer);
}

static void start_snapshot(struct sf_capturer *capturer)
{
    sf_pages_invalidate(&capturer->pages);
    sf_map_clear(&capturer->visited);
    sf_scrub_clear(&capturer->scrub);
    sf_capture_check(capturer, sf_scrub_allow_near(&capturer->scrub, capturer->interpreter_blob));
    capturer->regions.count = 0;
    capturer->words.count = 0;
    capturer->saw_deoptimization = false;
    for (size_t i = 0; i < capturer->vm.modules->count; i++)
        sf_pack_add_module(capturer->writer, &capturer->vm.modules->items[i]);
}

static void follow(struct sf_capturer *capturer, uint64_t word, bool is_running)
{
    const struct sf_vm *vm = &capturer->vm;
    uint64_t address = sf_without_signature(vm, word);
    if (!address || !sf_first_visit(capturer, SF_VISITED_WORD, address))
        return;
    const struct sf_module *module = sf_module_at(vm->modules, address);
    if (sf_code_heap_at(vm, address))
        sf_keep_generated_code(capturer, address);
    else if (module)
        sf_keep_native_code(capturer, module, address, is_running);
    else if (!sf_keep_signal_return(capturer, address) &&
             !(is_running && sf_keep_signal_return(capturer, address - sizeof(uint32_t))) &&
             !(is_running && sf_keep_archived_stub(capturer, address)))
        sf_keep_method(capturer, address);
}

/* From the stack's base up, so that the pieces which many snapshots share get consecutive numbers
 * and are stored as one run. */
static void follow_words(struct sf_capturer *capturer, size_t first)
{
    for (size_t i = capturer->words.count; i > first; i--)
        follow(capturer, capturer->words.items[i - 1], false);
}

static void follow_thread(struct sf_capturer *capturer, const struct sf_thread *thread)
{
    follow(capturer, thread->registers.pc, true);
    follow_words(capturer, 0);
    for (unsigned i = 0; i < SF_REGISTER_COUNT; i++)
        if (sf_register_known(&thread->registers, i))
            follow(capturer, thread->registers.value[i], false);
    if (capturer->saw_deoptimization && thread->java_thread) {
        size_t followed = capturer->words.count;
        sf_keep_last_deoptimization(capturer, thread->java_thread);
        follow_words(capturer, followed);
    }
}

static void scrub_snapshot(struct sf_capturer *capturer, struct sf_registers *registers)
{
    const struct sf_vm *vm = &capturer->vm;
    for (size_t i = 0; i < capturer->regions.count; i++) {
        const struct sf_scrubbed_region *region = &capturer->regions.items[i];
        uint64_t *words = capturer->words.items + region->first_word;
        for (size_t at = 0; at < region->word_count; at++)
            words[at] = sf_scrub_word(&capturer->scrub, vm, words[at], region->has_int_fields);
    }
    /* The pc and sp are kept even if they are corrupt: that is then the evidence. */
    for (unsigned i = 0; i < SF_REGISTER_COUNT; i++)
        if (i != vm->arch->sp)
            registers->value[i] = sf_scrub_word(&capturer->scrub, vm, registers->value[i], false);
}

bool sf_capture(struct sf_capturer *capturer, const struct sf_snapshot *snapshot,
                struct sf_error *error)
{
    struct sf_snapshot stored = *snapshot;
    start_snapshot(capturer);
    sf_keep_jvm_variables(capturer);
    sf_keep_thread(capturer, snapshot);
    follow_thread(capturer, &snapshot->thread);
    if (capturer->out_of_memory)
        return sf_fail_no_memory(error);
    if (!sf_pack_writer_is_raw(capturer->writer))
        scrub_snapshot(capturer, &stored.thread.registers);
    for (size_t i = 0; i < capturer->regions.count; i++) {
        const struct sf_scrubbed_region *region = &capturer->regions.items[i];
        sf_pack_add_memory(capturer->writer, region->address,
                           capturer->words.items + region->first_word,
                           region->word_count * SF_WORD_SIZE);
    }
    return sf_pack_add_snapshot(capturer->writer, &stored, error);
}

#include "replay/read/pack/extract.h"

#include "corpus/capture/capture.h"
#include "replay/read/input/sources.h"
#include "replay/read/input/summary_json.h"
#include "replay/read/input/thread_walk.h"
#include "replay/read/pack/stored_locks.h"
#include "replay/read/pack/stored_stack.h"
#include "walker/api/base.h"

#include <stdlib.h>
#include <string.h>

/* A pack's description has a limit, of which findings may take half. */
#define MAX_FINDINGS_SIZE (1 << 19)
#define MAX_THREADS_OF_FINDING 64

struct extraction {
    struct sf_input *input;
    struct sf_pack_writer *writer;
    struct sf_capturer *capturer; /* NULL where the input lacks the JVM's structures */
};

static bool can_capture(const struct sf_input *input)
{
    return input->walker && !input->native_only && !input->ops->walk;
}

/* Drops the last findings until the rest fit. */
static struct sf_json findings_to_store(struct sf_input *input)
{
    for (struct sf_findings kept = input->findings;; kept.count /= 2) {
        struct sf_json json = sf_json_object();
        sf_findings_to_json(&kept, MAX_THREADS_OF_FINDING, &json);
        const char *text = sf_json_text(&json);
        if (!text || strlen(text) <= MAX_FINDINGS_SIZE) {
            json.failed |= kept.count < input->findings.count &&
                           !sf_input_note(input, "the pack has room for %zu of the %zu findings",
                                          kept.count, input->findings.count);
            return json;
        }
        json_object_put(json.value);
    }
}

static struct sf_json describe(struct sf_input *input, bool raw)
{
    struct sf_json json = sf_json_object();
    sf_json_add_text(&json, "extracted_from", input->kind);
    sf_json_add(&json, "vm", sf_vm_to_json(&input->vm));
    if (!can_capture(input))
        sf_json_add_flag(&json, "stored_frames", true);
    if (input->findings.are_known)
        sf_json_add(&json, "findings", findings_to_store(input));
    if (input->crash) {
        struct sf_crash crash = *input->crash;
        if (!raw)
            sf_crash_scrub(&crash);
        sf_json_add(&json, "crash", sf_crash_to_json(&crash));
    }
    return json;
}

static bool start(struct extraction *extraction, const char *path, bool raw, struct sf_error *error)
{
    struct sf_input *input = extraction->input;
    struct sf_json description = describe(input, raw);
    struct sf_pack_options options = {
        .arch = input->target ? input->target->arch : SF_ARCH_X86_64,
        .address_bits = sf_target_address_bits(input->target),
        .raw = raw,
        .compact = true,
        .description = sf_json_text(&description),
    };
    if (options.description)
        extraction->writer = sf_pack_writer_create(path, &options, error);
    else
        sf_fail_no_memory(error);
    json_object_put(description.value);
    if (!extraction->writer || !can_capture(input))
        return extraction->writer != NULL;
    extraction->capturer = sf_capturer_create(input->target, extraction->writer, error);
    return extraction->capturer != NULL;
}

static struct sf_json details_of(struct sf_input *input, const struct sf_input_thread *thread)
{
    struct sf_json json = sf_json_object();
    sf_thread_state_to_json(thread, &json);
    struct sf_stack whole = {0};
    json.failed |= !sf_input_walk(input, thread, &whole);
    sf_json_add(&json, "sources", sf_sources_to_json(input, &whole));
    if (input->findings.are_known)
        sf_json_add(&json, "locks", sf_stack_locks_to_json(&whole));
    sf_stack_deinit(&whole);
    if (thread->reported)
        sf_json_add(&json, "reported", sf_stack_to_json(thread->reported));
    if (!can_capture(input) || thread->stored || thread->unmounted) {
        struct sf_stack stack = {0};
        json.failed |= !sf_input_walk_unmerged(input, thread, &stack);
        sf_json_add(&json, "walked", sf_stack_to_json(&stack));
        sf_stack_deinit(&stack);
    }
    return json;
}

static bool add_thread(struct extraction *extraction, const struct sf_input_thread *thread,
                       struct sf_error *error)
{
    struct sf_json details = details_of(extraction->input, thread);
    struct sf_snapshot snapshot = {
        .stack_end = thread->stack_end,
        .tid = thread->tid,
        .thread_name = thread->name,
        .label = thread->label,
        .details = sf_json_text(&details),
    };
    bool added = snapshot.details || sf_fail_no_memory(error);
    if (added && extraction->capturer) {
        snapshot.thread = thread->thread;
        added = sf_capture(extraction->capturer, &snapshot, error);
    } else if (added) {
        added = sf_pack_add_snapshot(extraction->writer, &snapshot, error);
    }
    json_object_put(details.value);
    return added;
}

bool sf_extract(struct sf_input *input, const struct sf_selection *selection, const char *path,
                bool raw, size_t *count, uint64_t *file_size, struct sf_error *error)
{
    struct extraction extraction = {.input = input};
    bool written = start(&extraction, path, raw, error);
    const struct sf_input_thread *thread = NULL;
    for (size_t i = 0; written && (thread = sf_selection_next(selection, input, &i)); i++, ++*count)
        written = add_thread(&extraction, thread, error);
    written = written && sf_pack_writer_finish(extraction.writer, error);
    if (written)
        *file_size = sf_pack_writer_file_size(extraction.writer);
    sf_capturer_destroy(extraction.capturer);
    sf_pack_writer_destroy(extraction.writer);
    return written;
}

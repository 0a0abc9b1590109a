#include "replay/read/pack/pack_input.h"

#include "corpus/pack/reader.h"
#include "replay/read/input/summary_json.h"
#include "replay/read/pack/stored_locks.h"
#include "replay/read/pack/stored_stack.h"
#include "walker/api/hotspot.h"

#include <stdlib.h>
#include <string.h>

struct pack_input {
    struct sf_input input;
    struct sf_pack *pack;
    json_object *description;
    struct sf_crash crash;
    struct sf_frame_reader frame_reader;

    /* Of the current snapshot. */
    json_object *details;
    struct sf_input_thread thread;
    struct sf_stack stored;
    struct sf_stack reported;
    struct sf_pool wait;
};

static const struct sf_stack *load_stored_stack(json_object *object, struct sf_stack *stack)
{
    sf_stack_deinit(stack);
    if (!sf_stack_from_json(object, stack))
        stack->end = "out_of_memory";
    return stack;
}

static const struct sf_input_thread *switch_to(struct sf_input *input, size_t index)
{
    struct pack_input *self = (struct pack_input *)input;
    const struct sf_snapshot *snapshot = sf_pack_switch(self->pack, index);
    self->thread = (struct sf_input_thread){
        .thread = snapshot->thread,
        .stack_end = snapshot->stack_end,
        .tid = snapshot->tid,
        .name = snapshot->thread_name,
        .label = snapshot->label,
    };
    json_object_put(self->details);
    self->details = snapshot->details ? json_tokener_parse(snapshot->details) : NULL;
    sf_thread_state_from_json(self->details, &self->thread);
    sf_pool_deinit(&self->wait);
    self->thread.waiting_for =
        sf_wait_from_json(sf_json_get(self->details, "waiting_for"), &self->wait);
    json_object_put(input->sources);
    input->sources = json_object_get(sf_json_get(self->details, "sources"));

    json_object *stored = json_object_object_get(self->details, "walked");
    json_object *reported = json_object_object_get(self->details, "reported");
    if (stored || !input->walker)
        self->thread.stored = load_stored_stack(stored, &self->stored);
    if (reported)
        self->thread.reported = load_stored_stack(reported, &self->reported);
    return &self->thread;
}

static bool read_locks(struct sf_input *input, const struct sf_input_thread *thread,
                       struct sf_stack *stack)
{
    (void)thread;
    json_object *locks = sf_json_get(((struct pack_input *)input)->details, "locks");
    return !locks || sf_stack_locks_from_json(locks, stack);
}

static void close_pack(struct sf_input *input)
{
    struct pack_input *self = (struct pack_input *)input;
    sf_stack_deinit(&self->stored);
    sf_stack_deinit(&self->reported);
    sf_pool_deinit(&self->wait);
    json_object_put(self->details);
    json_object_put(self->description);
    if (self->pack)
        sf_pack_close(self->pack);
    free(self);
}

static const struct sf_input_ops ops = {switch_to, NULL, close_pack};

static bool prepare_walks(struct pack_input *self, struct sf_error *error)
{
    struct sf_input *input = &self->input;
    if (json_object_get_boolean(json_object_object_get(self->description, "stored_frames")))
        return true;
    input->target = sf_pack_target(self->pack);
    input->walker = sf_walker_create(input->target, error);
    if (!input->walker)
        return false;
    const struct sf_vm *vm = sf_walker_vm(input->walker);
    input->vm.arch = vm->arch->name;
    /* The description may have JDK 8's exact version, which the pack's memory lacks. */
    if (!input->vm.version || strncmp(input->vm.version, "1.8.", 4) != 0)
        sf_vm_summary_read_version(&input->vm, vm);
    return true;
}

static bool load(struct pack_input *self, const char *path, struct sf_error *error)
{
    struct sf_input *input = &self->input;
    self->pack = sf_pack_open(path, error);
    if (!self->pack)
        return false;
    input->thread_count = sf_pack_count(self->pack);
    if (input->thread_count == 0)
        return sf_fail(error, "the pack has no snapshots");

    self->description = json_tokener_parse(sf_pack_description(self->pack));
    sf_vm_from_json(json_object_object_get(self->description, "vm"), &input->vm);
    json_object *crash = json_object_object_get(self->description, "crash");
    if (crash) {
        sf_crash_from_json(crash, &input->vm, &self->crash);
        input->crash = &self->crash;
    }
    sf_findings_from_json(sf_json_get(self->description, "findings"), &input->pool,
                          &input->findings);
    self->frame_reader.read = read_locks;
    input->frame_reader = &self->frame_reader;
    input->cut_off = sf_pack_is_cut_off(self->pack);
    if (input->cut_off &&
        !sf_input_note(input, "the pack is truncated: it ends after %zu snapshots",
                       input->thread_count))
        return sf_fail_no_memory(error);
    return prepare_walks(self, error);
}

struct sf_input *sf_pack_input_open(const char *path, const struct sf_input_options *options,
                                    struct sf_error *error)
{
    (void)options;
    struct pack_input *self = calloc(1, sizeof *self);
    if (!self) {
        sf_fail_no_memory(error);
        return NULL;
    }
    self->input = (struct sf_input){.ops = &ops, .kind = "pack", .numbered = true};
    if (load(self, path, error))
        return &self->input;
    sf_input_close(&self->input);
    return NULL;
}

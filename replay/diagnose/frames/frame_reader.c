#include "replay/diagnose/frames/frame_reader.h"

#include "replay/diagnose/frames/locals.h"
#include "replay/diagnose/frames/monitors.h"

#include <stdlib.h>

struct frame_reader {
    struct sf_frame_reader base;
    struct sf_inspector inspector;
    bool with_locals;
    struct sf_locals_reader locals;

    /* Of the current thread. */
    const struct sf_wait *wait;
    struct sf_pool *pool;
};

static void read_frame(void *context, const struct sf_activation *activation)
{
    static const struct sf_frame_contents empty;
    struct frame_reader *self = context;
    struct sf_frame_contents contents = {0};
    sf_read_monitors(&self->inspector, activation, self->wait, self->pool, &contents);
    if (self->with_locals)
        sf_read_locals(&self->locals, activation, self->pool, &contents);
    bool is_empty = !contents.locks_are_unknown && contents.lock_count == 0 && !contents.has_locals;
    activation->shown->contents =
        is_empty ? &empty : sf_pool_copy(self->pool, &contents, 1, sizeof contents);
}

static bool read_frames(struct sf_input *input, const struct sf_input_thread *thread,
                        struct sf_stack *stack)
{
    struct frame_reader *self = (struct frame_reader *)input->frame_reader;
    self->wait = thread->waiting_for;
    self->pool = &stack->pool;
    sf_visit_activations(&self->inspector, thread, stack, read_frame, self);
    return !self->inspector.pool.failed && !stack->pool.failed;
}

static void destroy(struct sf_frame_reader *reader)
{
    struct frame_reader *self = (struct frame_reader *)reader;
    sf_locals_reader_deinit(&self->locals);
    sf_inspector_deinit(&self->inspector);
    free(self);
}

struct sf_inspector *sf_add_frame_reader(struct sf_input *input, bool with_locals)
{
    struct frame_reader *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->base = (struct sf_frame_reader){read_frames, destroy};
    self->with_locals = with_locals;
    sf_inspector_init(&self->inspector, input->walker);
    if (with_locals)
        sf_locals_reader_init(&self->locals, &self->inspector);
    input->frame_reader = &self->base;
    return &self->inspector;
}

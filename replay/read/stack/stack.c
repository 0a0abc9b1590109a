#include "replay/read/stack/stack.h"

#include "walker/api/base.h"

#include <stdlib.h>
#include <string.h>

#define RECENT_FRAMES 64

void sf_stack_deinit(struct sf_stack *stack)
{
    sf_pool_deinit(&stack->pool);
    free(stack->frames.items);
    *stack = (struct sf_stack){0};
}

bool sf_stack_add(struct sf_stack *stack, const struct sf_stack_frame *frame)
{
    struct sf_stack_frame copy = *frame;
    const char **strings[] = {&copy.names.class_name, &copy.names.name,   &copy.names.signature,
                              &copy.names.file,       &copy.names.module, &copy.disagreement};
    size_t size = 0;
    for (size_t i = 0; i < SF_COUNT_OF(strings); i++) {
        if (!*strings[i])
            *strings[i] = "";
        size += strlen(*strings[i]) + 1;
    }
    char *room = sf_pool_allocate(&stack->pool, size, 1);
    if (!room)
        return false;
    for (size_t i = 0; i < SF_COUNT_OF(strings); i++) {
        const char *original = *strings[i];
        *strings[i] = room;
        room = stpcpy(room, original) + 1;
    }
    if (!frame->disagreement)
        copy.disagreement = NULL;
    return sf_array_push(&stack->frames, copy);
}

static bool has_same_names(const struct sf_frame *a, const struct sf_frame *b)
{
    return a->method && a->method == b->method && a->bci == b->bci && a->pc == b->pc &&
           a->kind == b->kind && a->flags == b->flags;
}

bool sf_stack_add_trace(struct sf_stack *stack, struct sf_walker *walker,
                        const struct sf_trace *trace)
{
    stack->end = sf_end_name(trace->end);
    stack->end_address = trace->end == SF_END_ROOT ? 0 : trace->end_address;
    /* An overflowed stack has a few frames many times over, which share their names. */
    size_t named[RECENT_FRAMES] = {0};
    size_t first = stack->frames.count;
    for (size_t i = 0; i < trace->count; i++) {
        struct sf_stack_frame frame = {.frame = trace->frames[i], .origin = SF_ORIGIN_WALKED};
        size_t *twin = &named[sf_hash_word(frame.frame.pc + frame.frame.method + frame.frame.kind) %
                              RECENT_FRAMES];
        bool is_named = *twin < i && has_same_names(&frame.frame, &trace->frames[*twin]);
        if (is_named)
            frame.names = stack->frames.items[first + *twin].names;
        else
            sf_describe(walker, &frame.frame, &frame.names);
        *twin = i;
        if (!(is_named ? sf_array_push(&stack->frames, frame) : sf_stack_add(stack, &frame)))
            return false;
    }
    return true;
}

bool sf_stack_is_complete(const struct sf_stack *stack)
{
    for (size_t i = 0; i < stack->frames.count; i++) {
        if (stack->frames.items[i].frame.kind == SF_FRAME_GAP)
            return false;
    }
    return stack->end && strcmp(stack->end, sf_end_name(SF_END_ROOT)) == 0;
}

bool sf_starts_with_any(const char *text, const char *const *starts)
{
    while (*starts && strncmp(text, *starts, strlen(*starts)) != 0)
        starts++;
    return *starts;
}

bool sf_frame_is_in_jvm(const struct sf_stack_frame *frame)
{
    return sf_starts_with_any(frame->names.module, (const char *[]){"libjvm.", "jvm.dll", NULL});
}

bool sf_frame_is_in_runtime_library(const struct sf_stack_frame *frame)
{
    static const char *const libraries[] = {"libc.",     "libc-",  "libpthread", "ld-musl",
                                            "libstdc++", "libc++", "libgcc_s",   "libsystem_",
                                            "[vdso]",    NULL};
    return sf_starts_with_any(frame->names.module, libraries);
}

bool sf_is_jdk_class(const char *class_name)
{
    return sf_starts_with_any(class_name, (const char *[]){"java/", "jdk/", "sun/", NULL});
}

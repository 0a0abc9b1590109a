#include "fuzz/walk/exercise.h"

#include "fuzz/engine/target.h"
#include "walker/api/inspection.h"

#include <string.h>

enum {
    DESCRIBED_FRAMES = 12,
    PRUNED_FRAMES = 64,
    LISTED_THREADS = 4,
};

static void describe(struct sf_walker *walker, const struct sf_frame *frame)
{
    struct sf_description description;
    sf_describe(walker, frame, &description);
    const char *const texts[] = {description.class_name, description.name, description.signature,
                                 description.file};
    for (size_t i = 0; i < SF_COUNT_OF(texts); i++)
        sf_require(frame->kind == SF_FRAME_NATIVE || strlen(texts[i]) < SF_SYMBOL_SIZE,
                   "a name ends within its limit");
    sf_require(description.module && description.line >= 0, "a description is well formed");
    sf_require(*sf_frame_kind_name(frame->kind) && *sf_found_by_name(frame->found_by) &&
                   sf_compiler_name(frame->compiler) && *sf_place_name(frame->place),
               "a frame's enumerations have names");
    if (frame->method)
        sf_method_id(sf_walker_vm(walker), frame->method);
}

static void prune(struct sf_walker *walker, const struct sf_trace *trace)
{
    struct sf_frame frames[PRUNED_FRAMES];
    size_t count = trace->count < PRUNED_FRAMES ? trace->count : PRUNED_FRAMES;
    struct sf_trace top = {.frames = frames, .capacity = count, .count = count};
    size_t physical = 0;
    for (size_t i = 0; i < count; i++) {
        frames[i] = trace->frames[i];
        physical += frames[i].kind != SF_FRAME_INLINED;
    }
    sf_prune_chains(walker, &top);
    for (size_t i = 0; i < top.count; i++)
        physical -= frames[i].kind != SF_FRAME_INLINED;
    sf_require(physical == 0, "pruning drops only inlined frames");
}

void sf_exercise(struct sf_walker *walker, const struct sf_trace *trace)
{
    prune(walker, trace);
    /* Damage shows at the top, or where the walk ended. */
    for (size_t i = 0; i < trace->count; i++)
        if (i < DESCRIBED_FRAMES / 2 || i + DESCRIBED_FRAMES / 2 >= trace->count)
            describe(walker, &trace->frames[i]);
    sf_require(*sf_end_name(trace->end), "the end has a name");

    if (trace->count > 0) {
        struct sf_inspection inspection;
        sf_inspect(walker, trace->frames[0].pc, &inspection);
        sf_require(strlen(inspection.text) < sizeof inspection.text, "a disassembly ends");
    }
    struct sf_thread_cursor cursor = {0};
    struct sf_java_thread thread;
    for (unsigned i = 0; i < LISTED_THREADS; i++)
        if (!sf_java_thread_next(sf_walker_vm(walker), &cursor, &thread))
            break;
}

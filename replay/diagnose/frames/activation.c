#include "replay/diagnose/frames/activation.h"

#include "replay/diagnose/frames/oop_maps.h"
#include "walker/api/frame_pointers.h"

#include <stdlib.h>

/* Room for the frames that sf_prune_chains() has dropped. */
#define SPARE_FRAMES 1024
#define MAX_FRAME_WORDS (1 << 20)

struct traversal {
    struct sf_inspector *inspector;
    struct sf_oop_format stack_oops;
    struct sf_map fp_by_sp;
    sf_chunk_list chunks;
    size_t chunk; /* that of the last frozen frame */

    /* The last physical frame, and its fp if it is interpreted. */
    const struct sf_frame *callee;
    uint64_t callee_fp;
};

/* Such a slot holds a distance in words in a stack chunk and, more of them with each release since
 * JDK 21, on the stack too. */
bool sf_interpreter_pointer(const struct sf_vm *vm, uint64_t fp, int32_t slot, uint64_t *address)
{
    if (!sf_read_word(&vm->memory, sf_offset(fp, slot), address))
        return false;
    if ((int64_t)*address > -MAX_FRAME_WORDS && (int64_t)*address < MAX_FRAME_WORDS)
        *address = fp + *address * SF_WORD_SIZE;
    return true;
}

void sf_list_chunks(struct sf_inspector *inspector, uint64_t virtual_thread, size_t limit,
                    sf_chunk_list *chunks)
{
    uint64_t continuation = sf_field_reference(inspector, virtual_thread, SF_FIELD_CONTINUATION);
    struct sf_chunk chunk = {0};
    chunks->count = 0;
    if (!continuation ||
        !sf_continuation_tail(inspector->vm, &inspector->chunk_layout, continuation, &chunk.parent))
        return;
    while (chunk.parent && chunks->count < limit &&
           sf_chunk_read(inspector->vm, &inspector->chunk_layout, chunk.parent, &chunk) &&
           sf_stored(inspector, sf_array_push(chunks, chunk)))
        continue;
}

static const struct sf_chunk *find_chunk(struct traversal *traversal, uint64_t sp)
{
    for (; traversal->chunk < traversal->chunks.count; traversal->chunk++) {
        const struct sf_chunk *chunk = &traversal->chunks.items[traversal->chunk];
        if (sf_range_holds(chunk->frames, sp))
            return chunk;
    }
    return NULL;
}

/* Sets `oops`, `saved_fp`, and `fp` to what the register held. False if that is unknown. */
static bool find_links(struct traversal *traversal, const struct sf_frame *frame,
                       struct sf_activation *activation)
{
    const struct sf_vm *vm = traversal->inspector->vm;
    const struct sf_frame *callee = traversal->callee;
    activation->saved_fp =
        traversal->callee_fp ? traversal->callee_fp : frame->sp - SF_FRAME_LINK_SIZE;
    if (callee && callee->kind == SF_FRAME_STUB)
        activation->stub = callee;
    if (frame->flags & SF_FRAME_FROZEN) {
        const struct sf_chunk *chunk = find_chunk(traversal, frame->sp);
        if (!chunk)
            return false;
        if (frame->sp == chunk->frames.start) {
            activation->saved_fp = frame->sp - SF_FRAME_LINK_SIZE;
            activation->stub = NULL;
        }
        activation->oops = sf_oop_format_of_chunk(traversal->inspector, chunk->whole.start);
        return sf_interpreter_pointer(vm, activation->saved_fp, 0, &activation->fp);
    }
    activation->oops = traversal->stack_oops;
    const uint64_t *fp = sf_map_find(&traversal->fp_by_sp, frame->sp);
    uint64_t saved = 0;
    if (!fp || !sf_read_word(&vm->memory, activation->saved_fp, &saved) || saved != *fp)
        activation->saved_fp = 0;
    activation->fp = fp ? *fp : 0;
    return true;
}

/* A method's entry is still building the frame where it is interrupted. */
static bool is_whole_interpreted_frame(const struct sf_vm *vm, const struct sf_frame *frame,
                                       uint64_t fp)
{
    const struct sf_codelet *codelet = sf_codelet_at(vm, frame->pc);
    uint64_t method = 0;
    return codelet && !(codelet->is_method_entry && (frame->flags & SF_FRAME_INTERRUPTED)) &&
           sf_read_word(&vm->memory, sf_offset(fp, vm->facts.interpreter.method_slot), &method) &&
           method == frame->method;
}

static enum sf_activation_kind classify_compiled(const struct traversal *traversal,
                                                 const struct sf_frame *frame,
                                                 struct sf_activation *activation)
{
    const struct sf_vm *vm = traversal->inspector->vm;
    struct sf_blob blob;
    if (!sf_blob_at(vm, frame->pc, &blob) || !sf_nmethod_read(vm, &blob, &activation->nmethod))
        return SF_ACTIVATION_UNKNOWN;
    if (frame->kind == SF_FRAME_JNI)
        return SF_ACTIVATION_JNI_WRAPPER;
    /* With DebugNonSafepoints a leaf call may have a PcDesc too, which lists no values. */
    struct sf_pc_desc pc_desc;
    struct sf_oop_map map;
    if ((frame->flags & (SF_FRAME_APPROXIMATE | SF_FRAME_INTERRUPTED)) ||
        !sf_pc_desc_from(vm, &activation->nmethod, frame->pc, &pc_desc) ||
        pc_desc.pc != frame->pc || !sf_oop_map_at(traversal->inspector, &blob, frame->pc, &map) ||
        !map.is_exact)
        return SF_ACTIVATION_NO_SCOPE;
    activation->scope = pc_desc.scope;
    return SF_ACTIVATION_SCOPE;
}

/* For a physical frame, which may be a stub's or a native one. */
static struct sf_activation locate(struct traversal *traversal, const struct sf_frame *frame)
{
    const struct sf_vm *vm = traversal->inspector->vm;
    struct sf_activation activation = {.kind = SF_ACTIVATION_UNKNOWN};
    if (sf_frame_is_java(frame) && !vm->is_zero && !(frame->flags & SF_FRAME_INFERRED) &&
        frame->found_by != SF_FOUND_BY_DEOPTIMIZATION &&
        find_links(traversal, frame, &activation)) {
        if (!sf_in_interpreter(vm, frame->pc))
            activation.kind = classify_compiled(traversal, frame, &activation);
        else if (is_whole_interpreted_frame(vm, frame, activation.fp))
            activation.kind = SF_ACTIVATION_INTERPRETED;
    }
    traversal->callee = frame;
    traversal->callee_fp = activation.kind == SF_ACTIVATION_INTERPRETED ? activation.fp : 0;
    return activation;
}

/* Checks that the scope is the frame's, and gives its caller's. */
static uint32_t enter_scope(const struct sf_vm *vm, struct sf_activation *activation)
{
    struct sf_scope scope = {0};
    if (activation->kind == SF_ACTIVATION_SCOPE &&
        (!activation->scope ||
         !sf_scope_read(vm, &activation->nmethod, activation->scope, &scope) ||
         scope.method != activation->shown->frame.method))
        activation->kind = SF_ACTIVATION_UNKNOWN;
    return scope.caller;
}

static void prepare(struct traversal *traversal, const struct sf_input_thread *thread,
                    const struct sf_stack *stack)
{
    struct sf_inspector *inspector = traversal->inspector;
    sf_list_chunks(inspector, thread->object, SF_MAX_CHUNKS, &traversal->chunks);
    if (!thread->thread.java_thread)
        return;
    traversal->stack_oops = sf_oop_format_of_thread(inspector, thread->thread.java_thread);
    sf_stored(inspector,
              sf_find_frame_pointers(inspector->walker, &thread->thread,
                                     stack->frames.count + SPARE_FRAMES, &traversal->fp_by_sp));
}

void sf_visit_activations(struct sf_inspector *inspector, const struct sf_input_thread *thread,
                          struct sf_stack *stack,
                          void (*visit)(void *context, const struct sf_activation *activation),
                          void *context)
{
    struct traversal traversal = {.inspector = inspector};
    struct sf_stack_frame *frames = stack->frames.items;
    bool is_innermost = true;
    prepare(&traversal, thread, stack);
    for (size_t first = 0, last = 0; first < stack->frames.count; first = ++last) {
        if (!(frames[first].origin & SF_ORIGIN_WALKED))
            continue;
        while (frames[last].frame.kind == SF_FRAME_INLINED && last + 1 < stack->frames.count)
            last++;
        struct sf_activation activation = locate(&traversal, &frames[last].frame);
        for (size_t i = first; i <= last && sf_frame_is_java(&frames[i].frame); i++) {
            activation.shown = &frames[i];
            activation.is_innermost = is_innermost;
            uint32_t caller = enter_scope(inspector->vm, &activation);
            visit(context, &activation);
            activation.scope = caller;
            is_innermost = false;
        }
    }
    sf_map_deinit(&traversal.fp_by_sp);
    free(traversal.chunks.items);
}

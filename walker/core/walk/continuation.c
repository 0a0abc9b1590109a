#include "core/walk/continuation.h"

#include "core/hotspot/heap.h"
#include "core/hotspot/stubs.h"
#include "core/walk/inspect.h"

enum {
    MAX_NESTED_CONTINUATIONS = 1024,
    MAX_ENTER_INSTRUCTIONS = 512,
    LINK_SIZE = 2 * SF_WORD_SIZE, /* the saved fp and return address below a frame's sp */
};

struct frozen_frame {
    uint64_t links_end; /* where the younger frame ends */
    uint64_t sp;        /* higher, if the younger frame stretched this one */
    uint64_t pc;
};

/* Inside a chunk, pointers between frames are stored as distances in words. */
static bool read_relative(const struct sf_vm *vm, uint64_t origin, int32_t slot, uint64_t *address)
{
    if (!sf_read_word(&vm->memory, sf_offset(origin, slot), address))
        return false;
    *address = origin + *address * SF_WORD_SIZE;
    return true;
}

static bool pass_interpreted(const struct sf_vm *vm, uint64_t fp, uint64_t end,
                             struct frozen_frame *frame)
{
    const struct sf_interpreter_layout *layout = &vm->facts.interpreter;
    uint64_t locals;
    if (!read_relative(vm, fp, layout->locals_slot, &locals))
        return false;
    frame->links_end = locals + SF_WORD_SIZE >= end ? end : fp + LINK_SIZE;
    return frame->links_end == end || read_relative(vm, fp, layout->caller_sp_slot, &frame->sp);
}

/* Adds one physical frame and moves `frame` to the next, or its `links_end` to the chunk's end. */
static bool add_frozen_frame(struct sf_cursor *cursor, uint64_t end, struct frozen_frame *frame)
{
    const struct sf_vm *vm = cursor->vm;
    enum sf_end failure;
    const struct sf_site *site = sf_walker_site(cursor->walker, frame->pc, false, &failure);
    if (!site || site->kind == SF_FRAME_NATIVE || (site->traits & SF_SITE_NOT_AFTER_CALL))
        return false;

    struct frozen_frame here = *frame;
    uint64_t fp = 0;
    if (site->traits & SF_SITE_INTERPRETER) {
        if (!read_relative(vm, here.links_end - LINK_SIZE, 0, &fp) || fp >= end ||
            !pass_interpreted(vm, fp, end, frame))
            return false;
    } else {
        frame->sp = sf_offset(here.sp, site->frame_size);
        frame->links_end = frame->sp >= end - LINK_SIZE ? end : frame->sp;
    }
    sf_cursor_move(cursor, (struct sf_anchor){here.sp, here.pc, fp}, SF_FOUND_BY_CONTINUATION);
    return frame->links_end > here.links_end && sf_cursor_add_frames(cursor, site, &frame->sp) &&
           (frame->links_end == end ||
            sf_read_word(&vm->memory, frame->links_end - SF_WORD_SIZE, &frame->pc));
}

static bool add_chunk(struct sf_cursor *cursor, const struct sf_chunk *chunk)
{
    struct frozen_frame frame = {chunk->frames.start, chunk->frames.start, 0};
    if (frame.sp == chunk->frames.end)
        return true;
    if (!sf_read_word(&cursor->vm->memory, frame.sp - SF_WORD_SIZE, &frame.pc))
        return false;
    /* A freeze first copies the barrier over this word, and only then repairs it. */
    enum sf_end failure;
    const struct sf_site *top = sf_walker_site(cursor->walker, frame.pc, false, &failure);
    if (top && (top->traits & SF_SITE_RETURN_BARRIER))
        frame.pc = chunk->pc;
    while (frame.links_end < chunk->frames.end)
        if (!add_frozen_frame(cursor, chunk->frames.end, &frame))
            return false;
    return true;
}

static bool add_chunks(struct sf_cursor *cursor, uint64_t continuation)
{
    struct sf_chunk_layout *layout = &cursor->walker->chunk_layout;
    struct sf_chunk chunk = {0};
    bool is_whole = sf_continuation_tail(cursor->vm, layout, continuation, &chunk.parent);
    cursor->is_in_chunk = true;
    for (unsigned i = 0; is_whole && chunk.parent; i++)
        is_whole = i < SF_MAX_CHUNKS && sf_chunk_read(cursor->vm, layout, chunk.parent, &chunk) &&
                   add_chunk(cursor, &chunk);
    cursor->is_in_chunk = false;
    return is_whole;
}

/* Late in a freeze, the frames below the yield are in a chunk as well as on the stack. No other
 * frozen frame can have the pc of the yield's caller. */
static bool drop_copies(struct sf_trace *trace, size_t yield_caller, size_t first_frozen)
{
    struct sf_frame *frames = trace->frames;
    if (!yield_caller || yield_caller >= first_frozen || first_frozen == trace->count ||
        frames[first_frozen].pc != frames[yield_caller].pc)
        return true;
    size_t copies = first_frozen - yield_caller;
    for (size_t i = 0; i < copies; i++)
        if (first_frozen + i == trace->count ||
            frames[first_frozen + i].method != frames[yield_caller + i].method)
            return false;
    trace->count -= copies;
    for (size_t i = first_frozen; i < trace->count; i++)
        frames[i] = frames[i + copies];
    return true;
}

static bool add_frozen_frames(struct sf_cursor *cursor, uint64_t continuation)
{
    struct sf_trace *trace = cursor->trace;
    size_t first = trace->count;
    size_t yield_caller = cursor->yield_caller;
    cursor->yield_caller = 0;
    if (add_chunks(cursor, continuation) && drop_copies(trace, yield_caller, first))
        return true;
    if (trace->count == trace->capacity)
        return sf_cursor_fail(cursor, SF_END_TOO_DEEP, continuation);
    /* A chunk that fails part of the way was being changed, so none of it is trusted. */
    trace->count = first;
    return sf_cursor_add_gap(cursor, SF_END_CONTINUATION);
}

/* Not every release exports the field, but the return barrier starts by loading sp from it. */
static int32_t find_entry_offset(const struct sf_walker *walker)
{
    const struct sf_vm *vm = &walker->vm;
    struct sf_stub stub;
    if (!sf_read_word(&vm->memory, vm->stub_list, &stub.next))
        return 0;
    for (unsigned i = 0; i < SF_MAX_STUBS && stub.next && sf_stub_read(vm, stub.next, &stub); i++) {
        struct sf_instruction first;
        const struct sf_effect *effect = first.effects;
        if (sf_flow_decode(walker->flow, stub.code.start, &first, NULL, 0) &&
            first.effect_count == 1 && effect->kind == SF_EFFECT_LOAD &&
            effect->reg == vm->arch->sp && effect->base == vm->facts.thread_register)
            return effect->offset;
    }
    return 0;
}

/* The entry is a record at the sp of the frame that entered the continuation. */
static bool find_entry(struct sf_cursor *cursor, uint64_t *entry)
{
    struct sf_walker *walker = cursor->walker;
    const struct sf_vm *vm = cursor->vm;
    if (!walker->continuation_entry_offset)
        walker->continuation_entry_offset = find_entry_offset(walker);
    if (!cursor->java_thread || !walker->continuation_entry_offset)
        return false;
    uint64_t link = sf_offset(cursor->java_thread, walker->continuation_entry_offset);
    for (unsigned depth = 0; depth < MAX_NESTED_CONTINUATIONS; depth++) {
        if (!sf_read_word(&vm->memory, link, entry) || !*entry)
            break;
        if (*entry >= sf_cursor_sp(cursor))
            return true;
        link = *entry + vm->facts.continuation_entry.parent;
    }
    return false;
}

/* The entering frame's own pc is gone from the stack. It follows that code's call to a stub. */
static uint64_t find_return_pc(const struct sf_walker *walker)
{
    const struct sf_vm *vm = &walker->vm;
    struct sf_blob blob;
    if (!sf_blob_at(vm, sf_continuation_enter_code(vm, &walker->chunk_layout), &blob))
        return 0;
    uint64_t pc = blob.code.start;
    struct sf_instruction instruction;
    for (unsigned i = 0; i < MAX_ENTER_INSTRUCTIONS && pc < blob.code.end &&
                         sf_flow_decode(walker->flow, pc, &instruction, NULL, 0);
         i++) {
        struct sf_stub stub;
        pc += instruction.length;
        if (instruction.control == SF_CONTROL_CALL && sf_stub_at(vm, instruction.target, &stub))
            return pc;
    }
    return 0;
}

bool sf_cross_continuation(struct sf_cursor *cursor, bool is_thawing)
{
    struct sf_walker *walker = cursor->walker;
    const struct sf_vm *vm = cursor->vm;
    uint64_t pc = cursor->registers->pc;
    uint64_t entry;
    uint64_t continuation;
    if (!find_entry(cursor, &entry) ||
        !sf_heap_local(vm, entry + vm->facts.continuation_entry.continuation, &continuation))
        return sf_cursor_fail(cursor, SF_END_CONTINUATION, pc);

    /* The frames that are being thawed may have left the chunk already. */
    if ((is_thawing && !sf_cursor_add_gap(cursor, SF_END_CONTINUATION)) ||
        !add_frozen_frames(cursor, continuation))
        return false;
    if (!walker->continuation_return_pc)
        walker->continuation_return_pc = find_return_pc(walker);
    sf_cursor_move(cursor, (struct sf_anchor){entry, walker->continuation_return_pc, 0},
                   SF_FOUND_BY_CONTINUATION);
    return walker->continuation_return_pc || sf_cursor_fail(cursor, SF_END_CONTINUATION, pc);
}

void sf_walk_continuation(struct sf_walker *walker, uint64_t continuation, struct sf_trace *trace)
{
    struct sf_cursor cursor = {.walker = walker, .vm = &walker->vm, .trace = trace};
    cursor.registers = cursor.storage;
    trace->count = 0;
    trace->gaps = 0;
    trace->end_address = continuation;
    if (add_chunks(&cursor, continuation))
        trace->end = SF_END_ROOT;
    else
        trace->end = trace->count == trace->capacity ? SF_END_TOO_DEEP : SF_END_CONTINUATION;
}

#include "core/walk/continuation.h"

#include "core/hotspot/heap.h"
#include "core/hotspot/stubs.h"
#include "core/walk/frozen.h"
#include "core/walk/inspect.h"

enum {
    MAX_NESTED_CONTINUATIONS = 1024,
    MAX_ENTER_INSTRUCTIONS = 512,
};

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

static bool add_frozen_frames(struct sf_cursor *cursor, uint64_t continuation, uint64_t thaw_room)
{
    struct sf_trace *trace = cursor->trace;
    size_t first = trace->count;
    size_t yield_caller = cursor->yield_caller;
    cursor->yield_caller = 0;
    if (sf_add_frozen_frames(cursor, continuation, thaw_room) &&
        drop_copies(trace, yield_caller, first))
        return true;
    if (trace->count == trace->capacity)
        return sf_cursor_fail(cursor, SF_END_TOO_DEEP, continuation);
    /* A chunk that fails part of the way was being changed, so none of it is trusted. */
    trace->count = first;
    return sf_cursor_add_gap(cursor, SF_END_CONTINUATION);
}

/* The offset of the thread's field from which the code at pc takes sp, directly or not; or 0. */
static int32_t source_of_sp(struct sf_walker *walker, uint64_t pc)
{
    const struct sf_vm *vm = &walker->vm;
    struct sf_instruction first;
    struct sf_instruction second;
    const struct sf_effect *load = first.effects;
    const struct sf_effect *move = second.effects;
    if (!sf_flow_decode(&walker->flow, pc, &first, NULL, 0) || first.effect_count != 1 ||
        load->kind != SF_EFFECT_LOAD || load->base != vm->facts.thread_register)
        return 0;
    bool reaches_sp = load->reg == vm->arch->sp ||
                      (sf_flow_decode(&walker->flow, pc + first.length, &second, NULL, 0) &&
                       second.effect_count == 1 && move->kind == SF_EFFECT_SET &&
                       move->reg == vm->arch->sp && move->base == load->reg);
    return reaches_sp ? load->offset : 0;
}

/* Not every release exports the field, but the return barrier starts by loading sp from it. */
static int32_t find_entry_offset(struct sf_walker *walker)
{
    const struct sf_vm *vm = &walker->vm;
    struct sf_stub stub;
    if (!sf_read_word(&vm->memory, vm->stub_list, &stub.next))
        return 0;
    for (unsigned i = 0; i < SF_MAX_STUBS && stub.next && sf_stub_read(vm, stub.next, &stub); i++) {
        int32_t offset = source_of_sp(walker, stub.code.start);
        if (offset)
            return offset;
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

/* The entering frame's own pc is gone from the stack. It follows that code's call to a stub, which
 * is also its first far call. */
static uint64_t find_return_pc(struct sf_walker *walker)
{
    const struct sf_vm *vm = &walker->vm;
    struct sf_blob blob;
    if (!sf_blob_at(vm, sf_continuation_enter_code(vm, &walker->chunk_layout), &blob))
        return 0;
    uint64_t pc = blob.code.start;
    struct sf_instruction instruction;
    for (unsigned i = 0; i < MAX_ENTER_INSTRUCTIONS && pc < blob.code.end &&
                         sf_flow_decode(&walker->flow, pc, &instruction, NULL, 0);
         i++) {
        struct sf_stub stub;
        pc += instruction.length;
        if (instruction.control == SF_CONTROL_CALL &&
            (!instruction.target || sf_stub_at(vm, instruction.target, &stub)))
            return pc;
    }
    return 0;
}

static bool add_frames_of_entry(struct sf_cursor *cursor, uint64_t room_start, uint64_t *entry)
{
    const struct sf_vm *vm = cursor->vm;
    uint64_t continuation;
    if (!find_entry(cursor, entry) ||
        !sf_heap_local(vm, *entry + vm->facts.continuation_entry.continuation, &continuation))
        return sf_cursor_fail(cursor, SF_END_CONTINUATION, cursor->registers->pc);
    return add_frozen_frames(cursor, continuation, room_start ? *entry - room_start : 0);
}

bool sf_add_frames_above_entry(struct sf_cursor *cursor)
{
    uint64_t entry;
    return add_frames_of_entry(cursor, 0, &entry);
}

bool sf_cross_continuation(struct sf_cursor *cursor, const struct sf_site *stub)
{
    struct sf_walker *walker = cursor->walker;
    uint64_t pc = cursor->registers->pc;
    bool is_thawing = stub->traits & SF_SITE_THAWING;
    uint64_t room_start = sf_offset(sf_cursor_sp(cursor), stub->frame_size);
    if (!(stub->traits & SF_SITE_RETURN_BARRIER) && !sf_cursor_add_frames(cursor, stub, NULL))
        return false;

    uint64_t entry;
    if (!add_frames_of_entry(cursor, is_thawing ? room_start : 0, &entry))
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
    if (sf_add_frozen_frames(&cursor, continuation, 0))
        trace->end = SF_END_ROOT;
    else
        trace->end = trace->count == trace->capacity ? SF_END_TOO_DEEP : SF_END_CONTINUATION;
}

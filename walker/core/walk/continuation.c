/* A virtual thread's older frames may be frozen in the heap. Beyond them, the stack goes on at
 * the frame of Continuation.enterSpecial. */
#include "walker/core/hotspot/heap.h"
#include "walker/core/walk/frozen.h"
#include "walker/core/walk/reference.h"
#include "walker/core/walk/special_cases.h"

#define MAX_ENTER_INSTRUCTIONS 512

/* Late in a freeze, the frames that it takes are in a chunk as well as on the stack. No other
 * frozen frame can have been preempted, or have the pc of a yield's caller. Returns the index of
 * the first such frame on the stack; or `first_frozen`, if there is none. */
static size_t find_originals(const struct sf_cursor *cursor, size_t first_frozen)
{
    const struct sf_frame *frames = cursor->trace->frames;
    size_t yield_caller = cursor->yield_caller;
    if (first_frozen == cursor->trace->count)
        return first_frozen;
    if (sf_is_preempted(cursor->vm, frames[first_frozen].kind, frames[first_frozen].pc))
        return 0;
    bool follows_yield = yield_caller && yield_caller < first_frozen &&
                         frames[yield_caller].pc == frames[first_frozen].pc;
    return follows_yield ? yield_caller : first_frozen;
}

static bool drop_copies(const struct sf_cursor *cursor, size_t first_frozen)
{
    struct sf_trace *trace = cursor->trace;
    struct sf_frame *frames = trace->frames;
    size_t original = find_originals(cursor, first_frozen);
    if (original == first_frozen)
        return true;
    size_t end = first_frozen + (frames[first_frozen].kind == SF_FRAME_STUB);
    for (; original < first_frozen; original++)
        if (frames[original].method &&
            (end >= trace->count || frames[end++].method != frames[original].method))
            return false;
    memmove(&frames[first_frozen], &frames[end], (trace->count - end) * sizeof *frames);
    trace->count -= end - first_frozen;
    return true;
}

/* Frames can be in both places only above a return barrier. */
static bool add_frozen_frames(struct sf_cursor *cursor, uint64_t continuation, uint64_t thaw_room,
                              bool is_at_barrier)
{
    struct sf_trace *trace = cursor->trace;
    size_t first = trace->count;
    bool is_whole = sf_add_frozen_frames(cursor, continuation, thaw_room) &&
                    (!is_at_barrier || drop_copies(cursor, first));
    cursor->yield_caller = 0;
    if (is_whole)
        return true;
    if (trace->count == trace->capacity)
        return sf_cursor_fail(cursor, SF_END_TOO_DEEP, continuation);
    /* A chunk that fails part of the way was being changed, so none of it is trusted. */
    trace->count = first;
    return sf_cursor_add_gap(cursor, SF_END_CONTINUATION);
}

/* Not every release exports the field, but the return barrier starts by loading sp from it. */
static int32_t find_entry_offset(struct sf_walker *walker)
{
    const struct sf_vm *vm = &walker->vm;
    struct sf_stub stub;
    if (!sf_read_word(&vm->memory, vm->stub_list, &stub.next))
        return 0;
    for (unsigned i = 0; i < SF_MAX_STUBS && stub.next && sf_stub_read(vm, stub.next, &stub); i++) {
        int32_t offset = sf_sp_field_offset(&walker->analyser, stub.code.start);
        if (offset)
            return offset;
    }
    return 0;
}

uint64_t sf_continuation_entry(struct sf_walker *walker, uint64_t thread)
{
    const struct sf_vm *vm = &walker->vm;
    int32_t *offset = &walker->continuation_entry_offset;
    uint64_t entry;
    if (!thread || !sf_vm_has(vm, SF_THREAD_VIRTUAL_THREAD))
        return 0;
    if (sf_vm_has(vm, SF_THREAD_CONTINUATION_ENTRY))
        return sf_vm_read(vm, SF_THREAD_CONTINUATION_ENTRY, thread, &entry) ? entry : 0;
    if (!*offset)
        *offset = find_entry_offset(walker);
    return *offset && sf_read_word(&vm->memory, sf_offset(thread, *offset), &entry) ? entry : 0;
}

bool sf_may_be_freezing(struct sf_cursor *cursor)
{
    struct sf_anchor anchor = cursor->anchor;
    const struct sf_site *site = anchor.pc ? sf_return_site(cursor, anchor.pc) : NULL;
    if (site && ((site->flags & SF_FRAME_CARRIER) || (site->traits & SF_SITE_YIELD)))
        return true;
    /* The anchor gets the entry's sp before its pc. */
    return sf_continuation_entry(cursor->walker, cursor->java_thread) == anchor.sp;
}

/* A ContinuationEntry lies at the sp of its enterSpecial frame. */
static bool find_entry(struct sf_cursor *cursor, uint64_t *entry)
{
    const struct sf_vm *vm = cursor->vm;
    *entry = sf_continuation_entry(cursor->walker, cursor->java_thread);
    for (unsigned depth = 0; *entry && depth < SF_MAX_NESTED_CONTINUATIONS; depth++) {
        if (*entry >= sf_cursor_sp(cursor))
            return true;
        if (!sf_read_word(&vm->memory, *entry + vm->facts.continuation_entry.parent, entry))
            break;
    }
    return false;
}

/* The return barrier has replaced enterSpecial's pc. That pc follows its call of the thaw stub,
 * which is also its first far call. */
static uint64_t find_return_pc(struct sf_walker *walker)
{
    const struct sf_vm *vm = &walker->vm;
    struct sf_blob blob;
    if (!sf_blob_at(vm, sf_continuation_enter_code(vm, &walker->chunk_layout), &blob))
        return 0;
    uint64_t pc = blob.code.start;
    struct sf_instruction instruction;
    for (unsigned i = 0; i < MAX_ENTER_INSTRUCTIONS && pc < blob.code.end &&
                         sf_flow_decode(&walker->flow, pc, &instruction);
         i++) {
        struct sf_stub stub;
        pc += instruction.length;
        if (instruction.control == SF_CONTROL_CALL &&
            (!instruction.target || sf_stub_at(vm, instruction.target, &stub)))
            return pc;
    }
    return 0;
}

/* ZGC updates the references on a thread's stack only as the thread goes back to Java code, or at
 * its next marking. Those have no colour to show that they are stale, but the Thread object's do.
 */
static bool find_by_carrier(struct sf_cursor *cursor, uint64_t entry, uint64_t *continuation)
{
    const struct sf_vm *vm = cursor->vm;
    uint64_t state;
    if (vm->zgc.kind == SF_ZGC_NONE ||
        !sf_vm_read(vm, SF_THREAD_STATE, cursor->java_thread, &state) || state == SF_THREAD_IN_JAVA)
        return false;
    for (unsigned nesting = 0; nesting < SF_MAX_NESTED_CONTINUATIONS; nesting++) {
        if (!sf_read_word(&vm->memory, entry + vm->facts.continuation_entry.parent, &entry))
            break;
        if (!entry)
            return sf_mounted_continuation(vm, &cursor->walker->chunk_layout, cursor->java_thread,
                                           nesting, continuation);
    }
    return false;
}

static bool find_continuation(struct sf_cursor *cursor, uint64_t *entry, uint64_t *continuation)
{
    const struct sf_vm *vm = cursor->vm;
    return (find_entry(cursor, entry) &&
            (find_by_carrier(cursor, *entry, continuation) ||
             sf_heap_local(vm, *entry + vm->facts.continuation_entry.continuation,
                           continuation))) ||
           sf_cursor_fail(cursor, SF_END_CONTINUATION, cursor->registers.pc);
}

bool sf_add_frames_above_entry(struct sf_cursor *cursor)
{
    uint64_t entry;
    uint64_t continuation;
    return find_continuation(cursor, &entry, &continuation) &&
           add_frozen_frames(cursor, continuation, 0, false);
}

static bool move_to_entry(struct sf_cursor *cursor, uint64_t entry)
{
    struct sf_walker *walker = cursor->walker;
    if (!walker->continuation_return_pc)
        walker->continuation_return_pc = find_return_pc(walker);
    sf_cursor_move(cursor, (struct sf_anchor){entry, walker->continuation_return_pc, 0},
                   SF_FOUND_BY_CONTINUATION);
    return walker->continuation_return_pc || sf_cursor_fail(cursor, SF_END_CONTINUATION, entry);
}

/* The frames that a thaw is moving are read from their chunk for as long as that can be reached.
 * But a slow thaw unlinks a chunk that it has emptied, if the collector has seen it. */
static bool cross_thaw(struct sf_cursor *cursor, uint64_t continuation, const struct sf_thaw *thaw)
{
    /* The VM anchors a thawed frame that was preempted, to finish what it had been called for. */
    struct sf_anchor anchor = cursor->anchor;
    if (sf_range_holds(thaw->room, anchor.sp) && anchor.pc && anchor.fp) {
        cursor->anchor.sp = 0;
        sf_cursor_move(cursor, anchor, SF_FOUND_BY_ANCHOR);
        return true;
    }
    /* While the tail is being thawed, stale frames from an earlier thaw may look like new ones. */
    struct sf_thawed thawed;
    enum sf_tail_in_thaw tail = sf_find_thawed_frames(cursor, thaw, &thawed)
                                    ? sf_examine_tail(cursor, continuation, thaw->room)
                                    : SF_TAIL_IS_THAWING;
    bool is_added;
    if (tail == SF_TAIL_IS_THAWING || thawed.has_frozen_caller == (tail == SF_TAIL_IS_NULL))
        is_added =
            add_frozen_frames(cursor, continuation, thaw->room.end - thaw->room.start, false);
    else if (tail == SF_TAIL_IN_DOUBT || (tail == SF_TAIL_UNTOUCHED && !thawed.is_new))
        is_added = sf_cursor_add_gap(cursor, SF_END_CONTINUATION);
    else
        return sf_enter_thawed_frames(cursor, &thawed);
    return is_added && move_to_entry(cursor, thaw->room.end);
}

/* The preemption stub has no frame. The preempted frame is still whole on the stack. */
static bool return_to_preempted_frame(struct sf_cursor *cursor, uint64_t continuation)
{
    const struct sf_registers *registers = &cursor->registers;
    unsigned fp = cursor->vm->arch->fp;
    struct sf_anchor frame = {.sp = sf_cursor_sp(cursor),
                              .fp = sf_register_known(registers, fp) ? registers->value[fp] : 0};
    if (!sf_find_preempted_pc(cursor, continuation, &frame.pc))
        return sf_cursor_fail(cursor, SF_END_CONTINUATION, registers->pc);
    sf_cursor_move(cursor, frame, SF_FOUND_BY_CONTINUATION);
    return true;
}

bool sf_cross_continuation(struct sf_cursor *cursor, const struct sf_site *stub)
{
    /* The next look-up of a site overwrites this one. */
    unsigned traits = stub->traits;
    int32_t pushed = stub->frame_size;
    bool is_barrier = traits & SF_SITE_RETURN_BARRIER;
    /* A barrier adds no frame, so one that led to another could do so for ever. */
    if (is_barrier && cursor->found_by == SF_FOUND_BY_CONTINUATION)
        return sf_cursor_fail(cursor, SF_END_CONTINUATION, cursor->registers.pc);
    uint64_t entry;
    uint64_t continuation;
    if ((!is_barrier && !sf_cursor_add_frames(cursor, stub, NULL)) ||
        !find_continuation(cursor, &entry, &continuation))
        return false;
    if (traits & SF_SITE_PREEMPTED)
        return return_to_preempted_frame(cursor, continuation);
    if (traits & SF_SITE_THAWING) {
        /* Only the return barrier pushes more, to save the Java method's result. */
        const struct sf_thaw thaw = {{sf_offset(sf_cursor_sp(cursor), pushed), entry},
                                     pushed > cursor->vm->facts.leaf_call_push};
        return cross_thaw(cursor, continuation, &thaw);
    }
    return add_frozen_frames(cursor, continuation, 0, is_barrier) && move_to_entry(cursor, entry);
}

void sf_walk_continuation(struct sf_walker *walker, uint64_t continuation, struct sf_trace *trace)
{
    struct sf_cursor cursor = {.walker = walker, .vm = &walker->vm, .trace = trace};
    trace->count = 0;
    trace->gaps = 0;
    trace->end_address = continuation;
    if (sf_add_frozen_frames(&cursor, continuation, 0))
        trace->end = SF_END_ROOT;
    else
        trace->end = trace->count == trace->capacity ? SF_END_TOO_DEEP : SF_END_CONTINUATION;
}

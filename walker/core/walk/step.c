/* One step of a walk: find the site, add its frames, apply its rule, and check that it made
 * progress. */
#include "walker/core/walk/special_cases.h"

/* A poll is one short instruction. */
#define MAX_POLL_LENGTH 8
/* From where code sets its anchor to where its call returns. */
#define MAX_ANCHOR_TO_CALL 256

static bool load_anchor(struct sf_cursor *cursor, uint64_t address)
{
    bool is_read = sf_anchor_read(cursor->vm, address, &cursor->anchor);
    if (!is_read)
        cursor->anchor.sp = 0;
    return is_read;
}

/* An entry frame points at its JavaCallWrapper, which holds the anchor of the Java frames below. */
static bool load_wrapper_anchor(struct sf_cursor *cursor)
{
    const struct sf_vm *vm = cursor->vm;
    uint64_t wrapper;
    return sf_location_value(&vm->memory, &cursor->registers, NULL,
                             sf_in_slot(vm->arch->fp, vm->facts.call_wrapper_slot), &wrapper) &&
           load_anchor(cursor, wrapper + sf_vm_offset(vm, SF_CALL_WRAPPER_ANCHOR));
}

/* Before it returns, the SafepointBlob moves its return address past the poll. This undoes that. */
static void return_to_poll(const struct sf_cursor *cursor, struct sf_registers *caller)
{
    uint64_t poll;
    if (cursor->java_thread &&
        sf_vm_read(cursor->vm, SF_THREAD_POLL_PC, cursor->java_thread, &poll) &&
        caller->pc - poll <= MAX_POLL_LENGTH)
        caller->pc = poll;
}

/* A pc that the VM has saved is only near the call, so only the blob's frame size is reliable. */
static bool is_pc_from_vm(const struct sf_cursor *cursor)
{
    return cursor->found_by == SF_FOUND_BY_ANCHOR || cursor->found_by == SF_FOUND_BY_CONTINUATION;
}

/* A return address must follow a call, unless the VM or a stub has put it there. */
static bool is_plausible_pc(const struct sf_cursor *cursor, const struct sf_site *site)
{
    return !(site->traits & SF_SITE_NOT_AFTER_CALL) || is_pc_from_vm(cursor) ||
           sf_cursor_follows_stub(cursor);
}

static const struct sf_site *find_site(struct sf_cursor *cursor, enum sf_end *failure)
{
    const struct sf_site *site =
        sf_walker_site(cursor->walker, cursor->registers.pc, cursor->interrupted, failure);
    if (!site && *failure == SF_END_UNKNOWN_CODE &&
        sf_site_of_wild_call(cursor, &cursor->walker->site))
        return &cursor->walker->site;
    uint64_t thrown_at;
    if (site && sf_cursor_follows_stub(cursor) &&
        sf_find_throwing_pc(cursor, cursor->trace->frames[cursor->trace->count - 1].pc, site,
                            &thrown_at))
        return sf_walker_site(cursor->walker, thrown_at, false, failure);
    return site;
}

static bool find_caller(struct sf_cursor *cursor, const struct sf_site *site,
                        struct sf_registers *caller, enum sf_found_by *found_by)
{
    const struct sf_vm *vm = cursor->vm;
    const struct sf_rule *rule = &site->rule;
    *found_by = site->finds_caller_by;
    struct sf_rule declared;
    if (is_pc_from_vm(cursor) && site->frame_size > 0) {
        declared = sf_declared_frame_rule(vm->arch, site->frame_size);
        rule = &declared;
        *found_by = SF_FOUND_BY_FRAME_SIZE;
    }
    if (!sf_rule_apply(vm->arch, &vm->memory, rule, &cursor->registers, caller, &cursor->fault))
        return false;
    if (rule->kind == SF_RULE_SIGNAL)
        return true;
    if (site->traits & SF_SITE_WHOLE_FRAME)
        caller->value[vm->arch->sp] = sf_sp_of_caller(vm, cursor->registers.value[vm->arch->fp],
                                                      caller->value[vm->arch->sp], caller->pc);

    /* An interrupted frame may have popped its return address, and arguments too. One that keeps
     * its return address in a register may need no stack. */
    uint64_t sp = caller->value[vm->arch->sp];
    bool has_advanced =
        cursor->interrupted || sp > sf_cursor_sp(cursor) ||
        (sp == sf_cursor_sp(cursor) && rule->return_address.kind == SF_LOCATION_REGISTER);
    bool skips_java_frames = site->kind == SF_FRAME_NATIVE &&
                             cursor->anchor.sp > sf_cursor_sp(cursor) && sp > cursor->anchor.sp &&
                             !sf_code_heap_at(vm, caller->pc);
    if (!has_advanced || skips_java_frames || sp % SF_WORD_SIZE != 0)
        return sf_cursor_fail(cursor, SF_END_BAD_STACK_POINTER, sp);
    if (site->traits & SF_SITE_POLL_HANDLER)
        return_to_poll(cursor, caller);
    return true;
}

static bool end_at_root(struct sf_cursor *cursor, const struct sf_site *site)
{
    /* Java frames that the walk has not met would lie further down. */
    if (cursor->anchor.sp > sf_cursor_sp(cursor))
        return sf_cursor_fail(cursor, SF_END_BAD_RETURN_ADDRESS, site->pc);
    return sf_cursor_add_frames(cursor, site, NULL) && sf_cursor_fail(cursor, SF_END_ROOT, 0);
}

/* Whether this step unwinds the anchor's frame, so that the anchor is spent. If the step fails, its
 * pc or fp was bad, and the walk can still resume at the anchor. */
static bool passes_anchor(const struct sf_cursor *cursor, const struct sf_site *site,
                          const struct sf_registers *caller)
{
    const struct sf_arch_info *arch = cursor->vm->arch;
    if (site->kind == SF_FRAME_NATIVE)
        return false;
    if ((site->traits & SF_SITE_INTERPRETER) && sf_register_known(&cursor->registers, arch->fp) &&
        cursor->registers.value[arch->fp] == cursor->anchor.fp)
        return true;
    return caller && caller->value[arch->sp] > cursor->anchor.sp;
}

static bool unwind_frame(struct sf_cursor *cursor, const struct sf_site *site)
{
    struct sf_registers caller = cursor->registers;
    enum sf_found_by found_by;
    bool has_caller = find_caller(cursor, site, &caller, &found_by);
    bool is_signal = site->rule.kind == SF_RULE_SIGNAL;
    if (cursor->anchor.sp && passes_anchor(cursor, site, has_caller ? &caller : NULL))
        cursor->anchor.sp = 0;
    if (site->traits & SF_SITE_JAVA_CALL)
        (void)load_wrapper_anchor(cursor);
    const uint64_t *caller_sp = has_caller ? &caller.value[cursor->vm->arch->sp] : NULL;
    if (!sf_cursor_add_frames(cursor, site, caller_sp) || !has_caller)
        return false;
    cursor->registers = caller;
    cursor->interrupted = is_signal;
    cursor->found_by = found_by;
    return true;
}

static bool move_to_anchor(struct sf_cursor *cursor)
{
    struct sf_anchor anchor = cursor->anchor;
    cursor->anchor.sp = 0;
    if (!anchor.pc && !sf_read_word(&cursor->vm->memory, anchor.sp - SF_WORD_SIZE, &anchor.pc))
        return false;
    sf_cursor_move(cursor, anchor, SF_FOUND_BY_ANCHOR);
    return true;
}

static bool skip_to_older_java_frames(struct sf_cursor *cursor)
{
    uint64_t sp = sf_cursor_sp(cursor);
    if (!load_wrapper_anchor(cursor))
        return sf_cursor_fail(cursor, SF_END_UNREADABLE_STACK, sp);
    if (!cursor->anchor.sp)
        return sf_cursor_fail(cursor, SF_END_ROOT, 0);
    return (cursor->anchor.sp > sp && move_to_anchor(cursor)) ||
           sf_cursor_fail(cursor, SF_END_BAD_STACK_POINTER, sp);
}

static bool leave_inner_frame(struct sf_cursor *cursor)
{
    uint8_t fp = cursor->vm->arch->fp;
    return sf_location_value(&cursor->vm->memory, &cursor->registers, NULL, sf_in_slot(fp, 0),
                             &cursor->registers.value[fp]);
}

/* False at the root, or where the next frame cannot be found. */
static bool step_to_caller(struct sf_cursor *cursor)
{
    uint64_t pc = cursor->registers.pc;
    if (!sf_register_known(&cursor->registers, cursor->vm->arch->sp))
        return sf_cursor_fail(cursor, SF_END_UNKNOWN_REGISTER, 0);
    enum sf_end failure;
    const struct sf_site *site = find_site(cursor, &failure);
    if (!site)
        return sf_cursor_fail(cursor, failure, pc);
    if (!is_plausible_pc(cursor, site))
        return sf_cursor_fail(cursor, SF_END_BAD_RETURN_ADDRESS, pc);
    if (site->rule.kind == SF_RULE_ROOT)
        return end_at_root(cursor, site);

    unsigned thread_register = cursor->vm->facts.thread_register;
    if (site->kind == SF_FRAME_STUB && cursor->java_thread &&
        !sf_register_known(&cursor->registers, thread_register))
        sf_register_set(&cursor->registers, thread_register, cursor->java_thread);
    if ((site->traits & SF_SITE_INNER_FRAME) && !leave_inner_frame(cursor))
        return sf_cursor_fail(cursor, SF_END_UNREADABLE_STACK, sf_cursor_sp(cursor));
    uint64_t array = site->traits & SF_SITE_DEOPTIMIZING ? sf_deoptimization_under_way(cursor) : 0;
    if (array)
        return sf_cursor_add_frames(cursor, site, NULL) && sf_cross_deoptimization(cursor, array);
    if (site->traits & (SF_SITE_THAW | SF_SITE_PREEMPTED))
        return sf_cross_continuation(cursor, site);
    if ((site->traits & SF_SITE_JAVA_CALL) && cursor->is_java_only)
        return sf_cursor_add_frames(cursor, site, NULL) && skip_to_older_java_frames(cursor);
    if (site->traits & SF_SITE_YIELD)
        cursor->yield_caller = cursor->trace->count + 1;
    return unwind_frame(cursor, site);
}

/* Whether the anchor is older than the last frame found on the stack. A native leaf may share its
 * sp. The cursor's registers are not used: they may come from a bad step. */
static bool is_anchor_ahead(const struct sf_cursor *cursor)
{
    const struct sf_trace *trace = cursor->trace;
    for (size_t i = trace->count; i-- > 0;) {
        const struct sf_frame *frame = &trace->frames[i];
        if (frame->kind != SF_FRAME_GAP && !(frame->flags & SF_FRAME_FROZEN))
            return cursor->anchor.sp > frame->sp ||
                   (cursor->anchor.sp == frame->sp && frame->kind == SF_FRAME_NATIVE);
    }
    return true;
}

static void drop_callers_at(struct sf_trace *trace, uint64_t sp)
{
    while (trace->count > 0 && trace->frames[trace->count - 1].sp == sp &&
           !(trace->frames[trace->count - 1].flags & SF_FRAME_INTERRUPTED))
        trace->count--;
}

/* An anchor's pc may be anywhere near the call. Where a call pushes its return address, the word
 * below the anchor's sp has the exact one. A freeze anchors enterSpecial at its call of the thaw
 * stub, though a continuation that has never been thawed was entered by an earlier call. */
static void refine_anchor_pc(struct sf_cursor *cursor)
{
    const struct sf_vm *vm = cursor->vm;
    struct sf_anchor *anchor = &cursor->anchor;
    uint64_t pc;
    if (vm->arch->call_push && anchor->pc &&
        sf_read_word(&vm->memory, anchor->sp - SF_WORD_SIZE, &pc) &&
        (pc - anchor->pc <= MAX_ANCHOR_TO_CALL ||
         (anchor->pc - pc <= MAX_ANCHOR_TO_CALL && sf_may_be_freezing(cursor))) &&
        sf_flow_follows_call(&cursor->walker->flow, pc))
        anchor->pc = pc;
}

/* After a failed step, adds a gap and goes on from the next anchor, if there is one ahead. */
static bool resume_at_anchor(struct sf_cursor *cursor)
{
    enum sf_end cause = cursor->fault.end;
    if (cause == SF_END_ROOT || cause == SF_END_TOO_DEEP || !cursor->anchor.sp)
        return false;
    drop_callers_at(cursor->trace, cursor->anchor.sp);
    refine_anchor_pc(cursor);
    return is_anchor_ahead(cursor) && move_to_anchor(cursor) && sf_cursor_add_gap(cursor, cause);
}

/* A thread that has left Java code has put all of its Java frames below its anchor, unless it is
 * freezing them. */
static void skip_native_frames(struct sf_cursor *cursor)
{
    const struct sf_vm *vm = cursor->vm;
    uint64_t state;
    if (cursor->anchor.sp && !sf_code_heap_at(vm, cursor->registers.pc) &&
        sf_vm_read(vm, SF_THREAD_STATE, cursor->java_thread, &state) &&
        (state & ~UINT64_C(1)) != SF_THREAD_IN_JAVA && !sf_may_be_freezing(cursor))
        (void)move_to_anchor(cursor);
}

void sf_walk_begin(struct sf_cursor *cursor, struct sf_walker *walker,
                   const struct sf_thread *thread, bool is_java_only, struct sf_trace *trace)
{
    cursor->walker = walker;
    cursor->vm = &walker->vm;
    cursor->trace = trace;
    cursor->java_thread = thread->java_thread;
    cursor->is_java_only = is_java_only;
    cursor->registers = thread->registers;
    cursor->interrupted = true;
    cursor->found_by = SF_FOUND_BY_REGISTERS;
    cursor->anchor = (struct sf_anchor){0};
    cursor->has_passed_deoptimization = false;
    cursor->yield_caller = 0;
    cursor->fault = (struct sf_fault){0};
    trace->count = 0;
    trace->gaps = 0;
    if (thread->java_thread)
        (void)load_anchor(cursor, thread->java_thread + sf_vm_offset(cursor->vm, SF_THREAD_ANCHOR));
    if (is_java_only)
        skip_native_frames(cursor);
}

/* Steps add frames, so the trace's capacity bounds a walk. */
bool sf_step(struct sf_cursor *cursor)
{
    return step_to_caller(cursor) || resume_at_anchor(cursor);
}

void sf_walk_end(struct sf_cursor *cursor)
{
    if (cursor->vm->is_zero)
        sf_interleave_zero_frames(cursor);
    cursor->trace->end = cursor->fault.end;
    cursor->trace->end_address = cursor->fault.address;
}

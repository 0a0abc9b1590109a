#include "oracle/step/follow.h"

#include "oracle/jvm/methods.h"
#include "oracle/jvm/vmstructs.h"
#include "oracle/step/adopt.h"
#include "oracle/step/interpreted.h"
#include "oracle/step/processor.h"
#include "walker/api/base.h"

static const char too_deep[] = "stack too deep";

static struct sf_shadow_frame *top_of(struct sf_shadow *shadow)
{
    return sf_shadow_below_top(shadow, 0);
}

static bool is_kind(const struct sf_shadow_frame *frame, enum sf_shadow_kind kind)
{
    return frame && frame->kind == kind;
}

static bool is_unseen(const struct sf_shadow_frame *frame)
{
    return is_kind(frame, SF_SHADOW_LOGICAL) || is_kind(frame, SF_SHADOW_NO_CFI) ||
           is_kind(frame, SF_SHADOW_UNKNOWN);
}

static bool is_entry(const struct sf_code_position *position)
{
    return position->role == SF_ROLE_ENTRY || position->role == SF_ROLE_FRAMELESS_ENTRY;
}

bool sf_is_continuation_entry(const struct sf_shadow_frame *frame)
{
    static const char name[] = "jdk/internal/vm/Continuation.enterSpecial(";
    jmethodID id = frame->scope.method;
    const struct sf_probe_method *method = id ? sf_methods_find(id) : NULL;
    return method && strncmp(method->name, name, strlen(name)) == 0;
}

/* The compiled frame on top is to be replaced, and only its Java frames will stay the same. */
static const char *replace_with_logical_frames(struct sf_shadow *shadow)
{
    const struct sf_shadow_frame *top = top_of(shadow);
    if (is_unseen(top))
        return NULL;
    if (!is_kind(top, SF_SHADOW_COMPILED) || !top->record)
        return "deoptimisation of a frame with no record";
    const struct sf_code_record *record = top->record;
    shadow->count--;
    return sf_shadow_push_logical(shadow, record->scopes, record->depth) ? NULL : too_deep;
}

/* What the start of a stub does to the frames beneath it. */
static const char *prepare_for_stub(struct sf_shadow *shadow,
                                    const struct sf_code_position *position)
{
    if (position->role == SF_ROLE_DEOPT_BLOB)
        return replace_with_logical_frames(shadow);
    /* A thread that was suspended further into the stub had its thawed frames listed by JVMTI. */
    if (position->role != SF_ROLE_THAW || position->pc != position->routine)
        return NULL;
    if (shadow->has_unknown)
        return "thaw before JVMTI had listed the stack";
    /* The stub drops its return address, and the thawed frames return to another. */
    if (shadow->count)
        top_of(shadow)->pc = 0;
    return sf_shadow_push_unknown(shadow) ? NULL : too_deep;
}

/* Pushes the frame that begins at `to`. */
static const char *begin_frame(struct sf_shadow *shadow, const struct sf_cpu_state *to,
                               uint64_t entry_sp)
{
    struct sf_shadow_frame frame = {
        .kind = SF_SHADOW_STUB, .routine = to->position.routine, .entry_sp = entry_sp};
    if (to->position.kind == SF_IN_NATIVE_CODE) {
        frame.kind = SF_SHADOW_NATIVE;
    } else if (to->position.kind == SF_IN_STUB) {
        const char *lost = prepare_for_stub(shadow, &to->position);
        if (lost)
            return lost;
    } else if (to->position.role == SF_ROLE_ENTRY && to->position.kind == SF_IN_NMETHOD) {
        frame.kind = SF_SHADOW_COMPILED;
        frame.event = to->position.event;
        frame.scope = (struct sf_code_scope){to->position.method, SF_NO_BCI};
        frame.entry_sp = to->sp; /* an adapter may have moved the return address */
    } else if (to->position.role == SF_ROLE_ENTRY && !sf_interpreted_enter(&frame, to->method)) {
        return "interpreter entered without a method";
    }
    return sf_shadow_push(shadow, &frame) ? NULL : too_deep;
}

static const char *adopt_native_or_stub(struct sf_shadow *shadow, const struct sf_cpu_state *to)
{
    const char *lost = begin_frame(shadow, to, to->sp);
    if (!lost)
        top_of(shadow)->adopted = true;
    return lost;
}

/* Control is back in generated code. */
static void drop_native_frames_without_cfi(struct sf_shadow *shadow)
{
    if (is_kind(top_of(shadow), SF_SHADOW_NO_CFI))
        shadow->count--;
}

static const char *resume_java(struct sf_shadow *shadow, const struct sf_cpu_state *to)
{
    drop_native_frames_without_cfi(shadow);
    struct sf_shadow_frame *top = top_of(shadow);
    /* A thaw is abandoned if its thread cannot get the monitor that it was preempted for. */
    const struct sf_shadow_frame *below = sf_shadow_below_top(shadow, 1);
    if (is_kind(top, SF_SHADOW_UNKNOWN) && below && below->routine == to->position.routine &&
        sf_is_continuation_entry(below))
        return "unmounted before JVMTI had listed the stack";
    if (is_unseen(top))
        return sf_adopt(shadow, to);
    if (to->position.kind == SF_IN_INTERPRETER) {
        bool same = is_kind(top, SF_SHADOW_INTERPRETED) &&
                    (!top->fp || top->fp == to->fp || top->pc == to->position.pc);
        return same ? NULL : "resumed an unexpected interpreted frame";
    }
    if (!is_kind(top, SF_SHADOW_COMPILED) || top->routine != to->position.routine)
        return "resumed an unexpected compiled frame";
    if (top->awaits_return && top->sp != to->sp)
        return "an older frame resumed with an unexpected sp";
    top->awaits_return = false;
    top->at_record = to->position.role == SF_ROLE_HANDLER;
    return NULL;
}

/* The top frame has just been removed, and control is at `to`. */
static const char *resume(struct sf_shadow *shadow, const struct sf_cpu_state *to)
{
    if (to->position.kind == SF_IN_STUB)
        drop_native_frames_without_cfi(shadow);
    const struct sf_shadow_frame *top = top_of(shadow);
    if (is_kind(top, SF_SHADOW_STUB) && top->pc == to->position.pc)
        return NULL;
    switch (to->position.kind) {
    case SF_IN_NATIVE_CODE:
        if (!top || is_unseen(top))
            return adopt_native_or_stub(shadow, to);
        return top->pc == to->position.pc ? NULL : "returned to an unexpected native frame";
    case SF_IN_STUB:
        if (is_kind(top, SF_SHADOW_STUB) && top->routine == to->position.routine)
            return NULL;
        /* Either it is older than the burst, or it was put in a return address's place. */
        return adopt_native_or_stub(shadow, to);
    default:
        return resume_java(shadow, to);
    }
}

const char *sf_follow_from(struct sf_shadow *shadow, const struct sf_cpu_state *now)
{
    return resume(shadow, now);
}

/* `return_address` is 0 where the frame was left by a jump or a fault. */
static void become_caller(struct sf_shadow_frame *frame, uint64_t return_address,
                          const struct sf_cpu_state *to)
{
    frame->sp = return_address ? to->sp + sf_return_address_size : to->sp;
    /* An adopted frame's entry_sp is a lower bound, perhaps taken while a slow path had pushed. */
    if (frame->adopted && frame->kind == SF_SHADOW_COMPILED && return_address &&
        frame->entry_sp < frame->sp + SF_WORD_SIZE)
        frame->entry_sp = frame->sp + SF_WORD_SIZE;
    if (frame->at_record)
        return;
    frame->pc = to->position.role == SF_ROLE_HANDLER_LOOKUP ? to->exception_pc : return_address;
    if (frame->kind == SF_SHADOW_COMPILED && return_address) {
        frame->record = sf_code_record_after(frame->event, frame->pc - 1);
    } else if (frame->kind == SF_SHADOW_INTERPRETED) {
        frame->saved_bcp = sf_interpreted_saved_bcp(frame);
        frame->sp = 0;
    } else if (frame->kind == SF_SHADOW_NATIVE) {
        frame->fp = to->fp;
    } else if (frame->kind == SF_SHADOW_STUB && to->position.kind != SF_IN_NATIVE_CODE) {
        frame->sp = 0; /* an adapter may realign the stack, and does not save the old sp */
    }
}

static const char *follow_call(struct sf_shadow *shadow, const struct sf_cpu_state *to)
{
    become_caller(top_of(shadow), sf_return_address(to), to);
    return begin_frame(shadow, to, to->sp);
}

/* The top frame has nothing left on the stack but, at most, its return address. */
static const char *follow_tail_jump(struct sf_shadow *shadow, const struct sf_cpu_state *to)
{
    struct sf_shadow_frame old = *top_of(shadow);
    shadow->count--;
    bool to_java = to->position.kind == SF_IN_NMETHOD || to->position.kind == SF_IN_INTERPRETER;
    if (to_java && !is_entry(&to->position))
        return resume_java(shadow, to);
    if (old.kind == SF_SHADOW_COMPILED || old.kind == SF_SHADOW_INTERPRETED)
        return begin_frame(shadow, to, to->sp);
    const struct sf_shadow_frame *caller = top_of(shadow);
    if (is_kind(caller, SF_SHADOW_STUB) &&
        (to->position.role == SF_ROLE_CATCH_EXCEPTION || to->position.pc == caller->pc))
        return NULL;
    const char *lost = begin_frame(shadow, to, old.entry_sp);
    if (!lost)
        top_of(shadow)->adopted = old.adopted;
    return lost;
}

static const char *jump_from_compiled(struct sf_shadow *shadow, const struct sf_cpu_state *from,
                                      const struct sf_cpu_state *to)
{
    struct sf_shadow_frame *top = top_of(shadow);
    if (to->position.routine == top->routine)
        return NULL;
    if (to->sp >= top->entry_sp)
        return follow_tail_jump(shadow, to);
    /* With a link register, C1 also calls by setting that and jumping. */
    if (!sf_return_address_size && from->effect != SF_EFFECT_FAULT)
        return follow_call(shadow, to);
    become_caller(top, 0, to);
    if (from->effect == SF_EFFECT_FAULT)
        top->record = sf_code_record_after(top->event, from->position.pc - 1);
    return begin_frame(shadow, to, to->sp - sf_return_address_size);
}

/* The frame stays in place, and leaves no return address. */
static const char *jump_to_preempt_stub(struct sf_shadow *shadow, const struct sf_cpu_state *to)
{
    become_caller(top_of(shadow), 0, to);
    return begin_frame(shadow, to, to->sp - sf_return_address_size);
}

/* The thread has got its monitor after all, so the stub jumps back into enterSpecial. */
static const char *cancel_preemption(struct sf_shadow *shadow, const struct sf_cpu_state *to)
{
    *top_of(shadow) = sf_shadow_adopted_frame(&to->position, to->sp);
    return NULL;
}

static const char *follow_jump(struct sf_shadow *shadow, const struct sf_cpu_state *from,
                               const struct sf_cpu_state *to)
{
    const struct sf_shadow_frame *top = top_of(shadow);
    bool to_interpreter = to->position.kind == SF_IN_INTERPRETER;
    if (to->position.kind == SF_IN_STUB && to->position.role == SF_ROLE_UNMOUNT &&
        to->position.routine != from->position.routine)
        return jump_to_preempt_stub(shadow, to);
    if (from->position.kind == SF_IN_STUB && from->position.role == SF_ROLE_UNMOUNT &&
        to->position.kind == SF_IN_NMETHOD)
        return cancel_preemption(shadow, to);
    if (top->kind == SF_SHADOW_COMPILED)
        return jump_from_compiled(shadow, from, to);
    if (top->kind == SF_SHADOW_INTERPRETED && top->fp) {
        bool invokes = from->position.role == SF_ROLE_BYTECODE && is_entry(&to->position);
        /* The interpreter calls by pushing a return address and jumping. */
        return to_interpreter && !invokes ? NULL : follow_call(shadow, to);
    }
    /* The code that unwinds an interpreted frame shares a codelet with where it jumps to. */
    if (to->position.routine == from->position.routine && !to_interpreter)
        return NULL;
    return follow_tail_jump(shadow, to);
}

static const char *follow_transfer(struct sf_shadow *shadow, const struct sf_cpu_state *from,
                                   const struct sf_cpu_state *to)
{
    bool in_interpreter =
        from->position.kind == SF_IN_INTERPRETER && to->position.kind == SF_IN_INTERPRETER;
    switch (from->effect) {
    case SF_EFFECT_CALL:
        if (to->sp != from->sp - sf_return_address_size)
            return "instruction patched as it ran";
        /* A call to the next instruction only pushes its address. */
        return in_interpreter || sf_return_address(to) == to->position.pc ? NULL
                                                                          : follow_call(shadow, to);
    case SF_EFFECT_RETURN:
        if (in_interpreter &&
            (top_of(shadow)->fp || to->position.routine == from->position.routine))
            return NULL;
        shadow->count--;
        return resume(shadow, to);
    case SF_EFFECT_INDIRECT_JUMP:
    case SF_EFFECT_FAULT:
        return follow_jump(shadow, from, to);
    default:
        return to->position.routine == from->position.routine ? NULL
                                                              : follow_jump(shadow, from, to);
    }
}

static void follow_interpreter(struct sf_shadow_frame *top, const struct sf_cpu_state *from,
                               const struct sf_cpu_state *to)
{
    if (from->effect == SF_EFFECT_SET_FP && !top->fp)
        top->fp = to->fp;
    else if (top->fp ? from->effect == SF_EFFECT_LEAVE && from->fp == top->fp
                     : to->method != top->method)
        *top = (struct sf_shadow_frame){.kind = SF_SHADOW_STUB,
                                        .routine = to->position.routine,
                                        .entry_sp = to->sp,
                                        .has_left = top->fp};
    else if (to->bcp != from->bcp)
        sf_interpreted_move(top, to->bcp);
}

/* After PopFrame no jump leads to an interpreted caller. The code that has removed the frame just
 * goes on in the caller's. */
static const char *follow_pop_frame(struct sf_shadow *shadow, const struct sf_cpu_state *from,
                                    const struct sf_cpu_state *to)
{
    shadow->has_popped_frame = top_of(shadow)->has_left && from->effect == SF_EFFECT_LOAD_SLOT;
    if (!shadow->has_popped_frame)
        return NULL;
    shadow->count--;
    return resume_java(shadow, to);
}

/* The VM may change the innermost Java frame's bcp, for instance to an exception handler. */
static void follow_saved_bcp(struct sf_shadow *shadow)
{
    size_t depth = 0;
    while (is_kind(sf_shadow_below_top(shadow, depth), SF_SHADOW_NATIVE) ||
           is_kind(sf_shadow_below_top(shadow, depth), SF_SHADOW_NO_CFI) ||
           is_kind(sf_shadow_below_top(shadow, depth), SF_SHADOW_STUB))
        depth++;
    struct sf_shadow_frame *frame = sf_shadow_below_top(shadow, depth);
    if (depth && (is_kind(frame, SF_SHADOW_INTERPRETED) || is_kind(frame, SF_SHADOW_LOGICAL)))
        sf_interpreted_watch(frame);
}

/* The top frame has taken the place of the continuation's entry frame. */
static const char *unmount(struct sf_shadow *shadow)
{
    struct sf_shadow_frame top = *top_of(shadow);
    for (size_t index = shadow->count - 1; index-- > 0;) {
        if (shadow->frames[index].kind == SF_SHADOW_UNKNOWN)
            return "unmounted before JVMTI had listed the stack";
        if (sf_is_continuation_entry(&shadow->frames[index])) {
            top.entry_sp = UINT64_MAX; /* it leaves by a return */
            shadow->frames[index] = top;
            shadow->count = index + 1;
            return NULL;
        }
    }
    return "unmounted a continuation that was not entered";
}

/* Frames that are dropped by moving the stack pointer. */
static const char *follow_stack_pointer(struct sf_shadow *shadow, const struct sf_cpu_state *from,
                                        const struct sf_cpu_state *to)
{
    if (from->position.role == SF_ROLE_UNMOUNT && from->effect == SF_EFFECT_LOAD_SP)
        return unmount(shadow);
    /* The blob pops the compiled frame before it builds the interpreted ones. */
    if (to->position.role == SF_ROLE_DEOPT_BLOB && to->sp > shadow->deoptimised_end)
        shadow->deoptimised_end = to->sp;

    struct sf_shadow_frame *top = top_of(shadow);
    struct sf_shadow_frame *caller = sf_shadow_below_top(shadow, 1);
    if (top->kind == SF_SHADOW_STUB && is_kind(caller, SF_SHADOW_COMPILED) &&
        to->sp >= caller->entry_sp) { /* an nmethod entry barrier has dropped the callee's frame */
        *caller = *top;
        caller->entry_sp = to->sp;
        shadow->count--;
    }
    /* The unwinder of C++ exceptions plants the handler's address, and returns to it. */
    if (top->kind == SF_SHADOW_NATIVE && !top->adopted && is_kind(caller, SF_SHADOW_NATIVE) &&
        (to->sp > top->entry_sp + sf_return_address_size ||
         (sf_return_address_size && sf_own_word(top->entry_sp, 0) != caller->pc)))
        return "non-local exit from native code";
    return NULL;
}

const char *sf_follow(struct sf_shadow *shadow, const struct sf_cpu_state *from,
                      const struct sf_cpu_state *to)
{
    if (to->position.kind == SF_IN_NMETHOD && !to->position.event)
        return "no code event for a compiled method";
    if (top_of(shadow)->kind == SF_SHADOW_INTERPRETED)
        follow_interpreter(top_of(shadow), from, to);
    const char *lost = follow_pop_frame(shadow, from, to);
    if (!lost)
        lost = follow_transfer(shadow, from, to);
    if (!lost)
        lost = follow_stack_pointer(shadow, from, to);
    if (!lost)
        follow_saved_bcp(shadow);
    return lost;
}

/* The frames that a thaw has put on the stack, while the thread is still in the thaw. */
#include "walker/core/walk/frozen.h"

enum {
    STACK_ALIGNMENT = 16,
    MAX_THAWED_FRAMES = 4,
    MAX_SPARE_ROOM = 16 * SF_WORD_SIZE,
};

static bool read_links(const struct sf_vm *vm, uint64_t links_end, struct sf_anchor *frame)
{
    return sf_read_word(&vm->memory, links_end - SF_WORD_SIZE, &frame->pc) &&
           sf_read_word(&vm->memory, links_end - SF_LINK_SIZE, &frame->fp);
}

static bool find_caller(const struct sf_vm *vm, const struct sf_site *site, struct sf_anchor frame,
                        struct sf_anchor *caller)
{
    if (!(site->traits & SF_SITE_INTERPRETER)) {
        caller->sp = sf_offset(frame.sp, site->frame_size);
        return read_links(vm, caller->sp, caller);
    }
    if (frame.fp <= frame.sp || !read_links(vm, frame.fp + SF_LINK_SIZE, caller) ||
        !sf_read_word(&vm->memory, sf_offset(frame.fp, vm->facts.interpreter.caller_sp_slot),
                      &caller->sp))
        return false;
    caller->sp = sf_sp_of_caller(vm, frame.fp, caller->sp, caller->pc);
    return true;
}

/* A thawed frame ends at its last_sp: an address in JDK 21, and later a distance. The frame clears
 * that when its call returns, and the VM does so while it works for one that was preempted. */
static bool is_live_interpreted(const struct sf_vm *vm, const struct sf_site *site,
                                struct sf_anchor frame)
{
    const struct sf_range top = {frame.sp, frame.sp + STACK_ALIGNMENT};
    uint64_t last_sp;
    return sf_read_word(&vm->memory, sf_offset(frame.fp, vm->facts.interpreter.last_sp_slot),
                        &last_sp) &&
           (sf_range_holds(top, last_sp) ||
            sf_range_holds(top, frame.fp + last_sp * SF_WORD_SIZE) ||
            (!last_sp && sf_is_preempted(vm, site->kind, site->pc))) &&
           sf_holds_bytecode_of_method(vm, frame.fp);
}

/* Whether the frames from this top lead to the entry, and are what one thaw would have put in this
 * room. A stub, and the compiled caller of an interpreted frame, do not count towards its limit. */
static bool fill_room(struct sf_cursor *cursor, const struct sf_thaw *thaw,
                      struct sf_thawed *thawed)
{
    const struct sf_vm *vm = cursor->vm;
    int wanted = thaw->is_for_return ? vm->facts.slow_thaw_frames.on_return
                                     : vm->facts.slow_thaw_frames.on_mount;
    struct sf_padding padding = {0};
    struct sf_anchor frame = thawed->top;
    const struct sf_site *site = sf_frozen_site(cursor, frame.pc, !thaw->is_for_return);
    for (unsigned i = 0; site && i < MAX_THAWED_FRAMES; i++) {
        bool is_interpreted = site->traits & SF_SITE_INTERPRETER;
        wanted -= is_interpreted || (site->kind != SF_FRAME_STUB && (!i || padding.ends_compiled));
        sf_padding_add(&padding, is_interpreted);
        struct sf_anchor caller;
        if (wanted < 0 || (is_interpreted && !is_live_interpreted(vm, site, frame)) ||
            !find_caller(vm, site, frame, &caller) || caller.sp <= frame.sp ||
            caller.sp > thaw->room.end)
            return false;
        frame = caller;

        site = sf_return_site(cursor, frame.pc);
        thawed->has_frozen_caller = site && (site->traits & SF_SITE_RETURN_BARRIER);
        if (thawed->has_frozen_caller || (site && (site->flags & SF_FRAME_CARRIER))) {
            /* Before it thaws, the stub makes a call that overwrites the word below the entry. */
            thawed->is_new = is_interpreted ? thaw->is_for_return : frame.sp == thaw->room.end;
            return thawed->top.sp - thaw->room.start <=
                   padding.size + (vm->facts.thaw_margin_words + 1U) * (uint64_t)SF_WORD_SIZE;
        }
        site = sf_frozen_site(cursor, frame.pc, false);
    }
    return false;
}

/* A stale callee may lie below the top frame, so the highest sp that fits is taken. */
bool sf_find_thawed_frames(struct sf_cursor *cursor, const struct sf_thaw *thaw,
                           struct sf_thawed *thawed)
{
    for (uint64_t spare = MAX_SPARE_ROOM; spare >= SF_LINK_SIZE; spare -= STACK_ALIGNMENT) {
        thawed->top.sp = thaw->room.start + spare;
        if (thawed->top.sp < thaw->room.end &&
            read_links(cursor->vm, thawed->top.sp, &thawed->top) && fill_room(cursor, thaw, thawed))
            return true;
    }
    return false;
}

bool sf_enter_thawed_frames(struct sf_cursor *cursor, const struct sf_thawed *thawed)
{
    struct sf_anchor caller;
    const struct sf_site *site = sf_frozen_site(cursor, thawed->top.pc, true);
    if (!site || !find_caller(cursor->vm, site, thawed->top, &caller))
        return sf_cursor_fail(cursor, SF_END_CONTINUATION, thawed->top.sp);
    enum sf_found_by found_by =
        site->traits & SF_SITE_INTERPRETER ? SF_FOUND_BY_INTERPRETER_LINK : SF_FOUND_BY_FRAME_SIZE;
    sf_cursor_move(cursor, thawed->top, SF_FOUND_BY_CONTINUATION);
    if (!sf_cursor_add_flagged_frames(cursor, site, &caller.sp, SF_FRAME_INFERRED))
        return false;
    caller.pc &= cursor->vm->arch->address_mask;
    sf_cursor_move(cursor, caller, found_by);
    return true;
}

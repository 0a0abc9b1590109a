/* While a compiled frame is being replaced by interpreted ones, the stack holds neither. The
 * thread's vframeArray then says what the frame was, and who called it. */
#include "walker/core/walk/special_cases.h"

uint64_t sf_deoptimization_under_way(const struct sf_cursor *cursor)
{
    /* No Java code runs while the vframeArray exists, so it belongs to the innermost deopt blob. */
    uint64_t array;
    if (cursor->has_passed_deoptimization || !cursor->java_thread ||
        !sf_vm_read(cursor->vm, SF_THREAD_DEOPT_ARRAY, cursor->java_thread, &array))
        return 0;
    return array;
}

static bool move_to_frame_object(struct sf_cursor *cursor, uint64_t start)
{
    const struct sf_vm *vm = cursor->vm;
    struct sf_anchor frame;
    if (!sf_read_word(&vm->memory, start + vm->facts.frame_object.pc, &frame.pc) ||
        !sf_read_word(&vm->memory, start + vm->facts.frame_object.fp, &frame.fp) ||
        !sf_read_word(&vm->memory, start + vm->facts.frame_object.unextended_sp, &frame.sp))
        return sf_cursor_fail(cursor, SF_END_BAD_METADATA, start);
    sf_cursor_move(cursor, frame, SF_FOUND_BY_DEOPTIMIZATION);
    return true;
}

bool sf_cross_deoptimization(struct sf_cursor *cursor, uint64_t array)
{
    const struct sf_vm *vm = cursor->vm;
    cursor->has_passed_deoptimization = true;
    if (!move_to_frame_object(cursor, array + sf_vm_offset(vm, SF_DEOPT_ARRAY_ORIGINAL)))
        return false;
    const struct sf_site *site = sf_return_site(cursor, cursor->registers.pc);
    if (!site || site->kind != SF_FRAME_COMPILED)
        return sf_cursor_fail(cursor, SF_END_BAD_METADATA, array);
    uint64_t caller = array + sf_vm_offset(vm, SF_DEOPT_ARRAY_CALLER);
    if (!sf_cursor_add_frames(cursor, site, NULL) || !move_to_frame_object(cursor, caller))
        return false;

    /* HotSpot notes the next frame on the stack, and passes over any that are frozen. */
    site = sf_return_site(cursor, cursor->registers.pc);
    return !site || !(site->flags & SF_FRAME_CARRIER) ||
           (sf_add_frames_above_entry(cursor) && move_to_frame_object(cursor, caller));
}

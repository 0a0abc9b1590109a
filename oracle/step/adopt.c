#include "oracle/step/adopt.h"

#include "oracle/step/interpreted.h"
#include "walker/api/base.h"

/* A safepoint's handler returns to its poll, or just past it. */
#define LONGEST_POLL 7

static bool matches_top_frames(struct sf_shadow *shadow, const struct sf_code_scope *scopes,
                               size_t count)
{
    for (size_t level = 0; level < count; level++) {
        const struct sf_shadow_frame *frame = sf_shadow_below_top(shadow, level);
        if (!frame || frame->kind != SF_SHADOW_LOGICAL ||
            !sf_same_scope(&frame->scope, &scopes[level]))
            return false;
    }
    return true;
}

/* The record of the call or poll that ends at or just before `pc`, or NULL. */
static const struct sf_code_record *record_before(const struct sf_code_event *event, uint64_t pc)
{
    const struct sf_code_record *next = sf_code_record_after(event, pc);
    size_t index = next ? (size_t)(next - event->records) : event->record_count;
    if (!index || pc - event->records[index - 1].pc > LONGEST_POLL)
        return NULL;
    return &event->records[index - 1];
}

/* A frame that is entered at a handler does not show where it had called. Any record that agrees
 * with the logical frames will do, unless recursion lets two agree on different numbers of them. */
static const struct sf_code_record *agreeing_record(struct sf_shadow *shadow,
                                                    const struct sf_code_position *position)
{
    const struct sf_code_record *found = record_before(position->event, position->pc);
    if (found && matches_top_frames(shadow, found->scopes, found->depth))
        return found;
    found = NULL;
    for (size_t i = 0; i < position->event->record_count; i++) {
        const struct sf_code_record *record = &position->event->records[i];
        if (!matches_top_frames(shadow, record->scopes, record->depth))
            continue;
        if (found && found->depth != record->depth)
            return NULL;
        found = record;
    }
    return found;
}

static bool describe_compiled(struct sf_shadow *shadow, const struct sf_code_position *position,
                              struct sf_shadow_frame *frame)
{
    frame->kind = SF_SHADOW_COMPILED;
    frame->event = position->event;
    frame->scope = (struct sf_code_scope){position->method, SF_NO_BCI};
    frame->at_record = position->role == SF_ROLE_HANDLER;
    if (!position->event->record_count)
        return true;
    if (sf_shadow_below_top(shadow, 0)->kind == SF_SHADOW_LOGICAL) {
        frame->record = agreeing_record(shadow, position);
    } else {
        const struct sf_code_record *record = record_before(position->event, position->pc);
        frame->record = record && record->pc == position->pc ? record : NULL;
    }
    return frame->record;
}

const char *sf_adopt(struct sf_shadow *shadow, const struct sf_cpu_state *now)
{
    struct sf_shadow_frame frame = {
        .routine = now->position.routine, .entry_sp = now->sp + SF_WORD_SIZE, .adopted = true};
    if (now->position.kind == SF_IN_NMETHOD ? !describe_compiled(shadow, &now->position, &frame)
                                            : !sf_interpreted_adopt(&frame, now->fp))
        return "cannot tell where an older frame had called";

    bool was_unknown = sf_shadow_below_top(shadow, 0)->kind == SF_SHADOW_UNKNOWN;
    if (!was_unknown) {
        const struct sf_code_scope *scopes;
        size_t count = sf_shadow_scopes(&frame, frame.record, &scopes);
        if (!matches_top_frames(shadow, scopes, count))
            return "returned to a frame that JVMTI did not list";
        shadow->count -= count;
        frame.lacks_callers = true;
    }
    if (frame.record && frame.record->pc == now->position.pc)
        frame.pc = now->position.pc;
    if (frame.kind == SF_SHADOW_COMPILED)
        frame.sp = now->sp;
    bool fits =
        sf_shadow_push(shadow, &frame) &&
        (!was_unknown || sf_shadow_reveal(shadow, (struct sf_shadow_span){shadow->count - 1, 0}));
    return fits ? NULL : "stack too deep";
}

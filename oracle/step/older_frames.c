#include "oracle/step/older_frames.h"

#include "oracle/jvm/machine.h"
#include "oracle/jvm/threads.h"
#include "oracle/jvm/vmstructs.h"
#include "oracle/step/follow.h"
#include "oracle/step/guarded_memory.h"
#include "oracle/step/interpreted.h"
#include "oracle/step/processor.h"

#define WORD ((uint64_t)SF_WORD_SIZE)
#define LARGEST_ENTRY_FRAME 65536

enum progress {
    GOES_ON,
    AT_ROOT,
    STUCK,
    DISAGREES,
};

/* Where a frame has stopped. */
struct place {
    uint64_t pc, fp;
    uint64_t sp;      /* the unextended sp, from which a frame's size counts */
    uint64_t call_sp; /* if it has called native code, its sp then, which may be lower */
    enum sf_position_role callee;
    bool is_from_anchor; /* so the pc and sp need not be those of its call */
};

struct search {
    struct sf_older_frames *found;
    const struct sf_shadow *shadow;
    const struct sf_chunks *chunks;
    size_t floor; /* where the logical frames end, in the shadow stack */
    struct place at;
    struct search_marks {
        size_t count;   /* of frames found */
        size_t logical; /* the next logical frame is the one below this index */
    } now, confirmed;
};

static uint64_t word_at(uint64_t address)
{
    uint64_t word;
    return sf_read_word(&sf_guarded_memory, address, &word) ? word : 0;
}

/* Every frame ends in its caller's fp and a return address. */
static struct place place_of_caller(uint64_t frame_end)
{
    return (struct place){.pc = word_at(frame_end - WORD) & SF_ADDRESS_MASK,
                          .fp = word_at(frame_end - 2 * WORD),
                          .sp = frame_end};
}

static struct place place_of_interpreted_caller(uint64_t fp)
{
    struct place caller = place_of_caller(fp + 2 * WORD);
    caller.sp = word_at(fp - WORD); /* interpreter_frame_sender_sp */
    return caller;
}

static bool add(struct search *search, const struct sf_shadow_frame *frame)
{
    if (search->now.count == SF_SHADOW_MAX_FRAMES)
        return false;
    search->found->frames[search->now.count++] = *frame;
    return true;
}

static const struct sf_shadow_frame *next_logical(const struct search *search, size_t skipped)
{
    size_t index = search->now.logical;
    return index > search->floor + skipped ? &search->shadow->frames[index - 1 - skipped] : NULL;
}

/* How many logical frames `frame` stands for; 0 unless they are the next ones. */
static size_t agreeing_depth(const struct search *search, const struct sf_shadow_frame *frame)
{
    const struct sf_code_scope *scopes;
    size_t depth = sf_shadow_scopes(frame, frame->record, &scopes);
    for (size_t level = 0; level < depth; level++) {
        const struct sf_shadow_frame *logical = next_logical(search, level);
        if (!logical || !sf_same_scope(&logical->scope, &scopes[level]))
            return 0;
    }
    return depth;
}

/* With a `pc`, they are known to make up one physical frame, which has that pc. */
static bool keep_logical(struct search *search, size_t count, uint64_t pc)
{
    for (; count; count--, search->now.logical--) {
        struct sf_shadow_frame frame = *next_logical(search, 0);
        if (pc) {
            frame.is_frozen = true;
            frame.pc = count == 1 ? pc : 0;
        }
        if (!add(search, &frame))
            return false;
    }
    return true;
}

static struct sf_shadow_frame compiled_frame(const struct sf_code_position *position, uint64_t sp)
{
    struct sf_shadow_frame frame = sf_shadow_adopted_frame(position, sp);
    frame.adopted = false;
    frame.entry_sp = sp + position->frame_size - sf_return_address_size;
    frame.sp = sp;
    frame.awaits_return = true;
    return frame;
}

static bool describe_compiled(const struct sf_code_position *position, const struct place *at,
                              struct sf_shadow_frame *frame)
{
    if (!position->event || !position->frame_size)
        return false;
    *frame = compiled_frame(position, at->sp);
    frame->pc = at->pc;
    if (position->role == SF_ROLE_HANDLER) /* it awaits deoptimisation */
        frame->pc = word_at(at->sp + position->original_pc_offset) & SF_ADDRESS_MASK;
    if (at->call_sp)
        frame->sp = at->call_sp;
    frame->record = sf_code_record_after(position->event, frame->pc - 1);
    return !position->event->record_count || (frame->record && frame->record->pc == frame->pc);
}

static bool describe_java(const struct sf_code_position *position, const struct place *at,
                          struct sf_shadow_frame *frame)
{
    if (position->kind == SF_IN_NMETHOD)
        return describe_compiled(position, at, frame);
    *frame = (struct sf_shadow_frame){.routine = position->routine, .pc = at->pc};
    return position->kind == SF_IN_INTERPRETER && position->role != SF_ROLE_FRAMELESS_ENTRY &&
           sf_interpreted_adopt(frame, at->fp);
}

static enum progress add_java(struct search *search, struct sf_shadow_frame *frame)
{
    size_t depth = agreeing_depth(search, frame);
    if (!depth)
        return DISAGREES;
    /* The handler of a poll moves its return address past the poll. */
    if (search->at.callee == SF_ROLE_UNCALLED && frame->kind == SF_SHADOW_COMPILED)
        frame->pc = 0;
    if (search->at.is_from_anchor) {
        frame->pc = frame->sp = 0;
        frame->awaits_return = false;
    }
    if (search->at.callee == SF_ROLE_DEOPT_BLOB) { /* the frame is about to be replaced */
        if (!keep_logical(search, depth, 0))
            return STUCK;
    } else if (add(search, frame)) {
        search->now.logical -= depth;
    } else {
        return STUCK;
    }
    search->confirmed = search->now;
    search->at = frame->kind == SF_SHADOW_COMPILED
                     ? place_of_caller(frame->entry_sp + sf_return_address_size)
                     : place_of_interpreted_caller(frame->fp);
    return GOES_ON;
}

static bool add_native_frames(struct search *search, size_t count)
{
    const struct sf_native_truth *native = &search->found->native;
    for (size_t i = 0; i < count; i++) {
        const struct sf_claim *claim = &native->claims[i];
        bool was_called = i + 1 < native->account.count && claim[1].sp &&
                          !sf_is_signal_return(sf_own_pointer(claim->pc));
        struct sf_shadow_frame frame = {
            .kind = SF_SHADOW_NATIVE,
            .entry_sp = was_called ? claim[1].sp - sf_return_address_size : claim->sp,
            .adopted = !was_called,
            .pc = claim->pc,
            .sp = claim->sp,
            .fp = native->fps[i]};
        if (!add(search, &frame))
            return false;
    }
    return true;
}

/* Takes libunwind's frames, and moves on to the generated code that called them. */
static enum progress add_native(struct search *search, struct sf_thread_anchor anchor)
{
    const struct sf_native_truth *native = &search->found->native;
    /* Unless it has reached the root, the account ends in a hole. */
    size_t count = native->account.count - !!native->account.cause - native->reached_generated_code;
    if (!count || !add_native_frames(search, count))
        return STUCK;
    if (!native->account.cause)
        return anchor.sp || next_logical(search, 0) ? STUCK : AT_ROOT;
    if (!native->reached_generated_code) {
        uint64_t pc = anchor.pc ? anchor.pc : word_at(anchor.sp - WORD);
        search->at =
            (struct place){pc & SF_ADDRESS_MASK, anchor.fp, anchor.sp, .is_from_anchor = true};
        return anchor.sp && add(search, &(struct sf_shadow_frame){.kind = SF_SHADOW_NO_CFI})
                   ? GOES_ON
                   : STUCK;
    }
    const struct sf_claim *caller = &native->claims[count];
    search->at = (struct place){.pc = caller->pc,
                                .fp = native->fps[count],
                                .sp = anchor.sp ? anchor.sp : caller->sp,
                                .call_sp = caller->sp,
                                .is_from_anchor = !caller->sp};
    return native->is_caller && search->at.sp && search->at.sp >= caller->sp ? GOES_ON : STUCK;
}

static bool add_stub_frame(struct search *search, const struct sf_code_position *position,
                           uint64_t frame_end)
{
    struct sf_shadow_frame frame = {.kind = SF_SHADOW_STUB,
                                    .routine = position->routine,
                                    .entry_sp = frame_end - sf_return_address_size,
                                    .pc = search->at.is_from_anchor ? 0 : search->at.pc,
                                    .sp = search->at.call_sp};
    search->at = place_of_caller(frame_end);
    search->at.callee = position->role;
    return add(search, &frame);
}

/* An entry frame is linked by fp. The call stub's has a JavaCallWrapper, with the older anchor. */
static enum progress add_entry_frame(struct search *search, const struct sf_code_position *position)
{
    uint64_t fp = search->at.fp;
    struct sf_thread_anchor anchor = {0};
    if (fp - search->at.sp >= LARGEST_ENTRY_FRAME)
        return STUCK;
    if (position->role == SF_ROLE_CALL_STUB) {
        uint64_t wrapper = word_at(sf_offset(fp, sf_call_wrapper_slot));
        if (wrapper - fp >= LARGEST_ENTRY_FRAME)
            return STUCK;
        anchor = sf_call_wrapper_anchor(&sf_guarded_memory, wrapper);
    }
    if (!add_stub_frame(search, position, fp + 2 * WORD))
        return STUCK;
    struct sf_registers caller = {.pc = search->at.pc};
    caller.value[sf_machine.sp] = search->at.sp;
    caller.value[sf_machine.fp] = search->at.fp;
    sf_native_truth_of_caller(&caller, &search->found->native);
    return add_native(search, anchor);
}

static uint64_t relative_at(uint64_t origin, int64_t slot)
{
    return origin + word_at(sf_offset(origin, slot)) * WORD;
}

/* As StackChunkFrameStream does: in a chunk, links are distances in words. False if a frame is not
 * the one that JVMTI listed, as when the collector has moved the chunk. */
static bool add_frozen(struct search *search, struct sf_range frames)
{
    uint64_t links_end = frames.start;
    for (uint64_t sp = frames.start; links_end < frames.end;) {
        struct place at = place_of_caller(links_end);
        at.sp = sp;
        at.fp = relative_at(links_end - 2 * WORD, 0);
        struct sf_code_position position = sf_code_position_at(at.pc);
        struct sf_shadow_frame frame;
        size_t depth = describe_java(&position, &at, &frame) ? agreeing_depth(search, &frame) : 0;
        if (!depth || !keep_logical(search, depth, frame.pc))
            return false;
        if (frame.kind == SF_SHADOW_COMPILED) {
            links_end = sp += position.frame_size;
            if (sp + 2 * WORD >= frames.end)
                break;
        } else {
            uint64_t first_local = relative_at(at.fp, sf_machine.bytecode_slot + SF_WORD_SIZE);
            links_end = first_local + WORD >= frames.end ? frames.end : at.fp + 2 * WORD;
            sp = relative_at(at.fp, -SF_WORD_SIZE);
        }
    }
    return true;
}

/* Beyond a return barrier are the frozen frames, and then enterSpecial, whose frame starts with the
 * ContinuationEntry. */
static enum progress cross_return_barrier(struct search *search, uint64_t entry)
{
    for (size_t i = 0; search->chunks && i < search->chunks->count; i++) {
        if (!add_frozen(search, search->chunks->frames[i]))
            break;
    }
    const struct sf_shadow_frame *next;
    while ((next = next_logical(search, 0)) && !sf_is_continuation_entry(next)) {
        if (!keep_logical(search, 1, 0))
            return STUCK;
    }
    search->confirmed = search->now;
    /* A lower entry is that of a nested continuation. */
    if (!next || entry < search->at.sp)
        return STUCK;
    static _Atomic(const struct sf_code_event *) enter_special; /* it is compiled only once */
    if (!enter_special)
        enter_special = sf_code_event_of(next->scope.method);
    if (!enter_special)
        return STUCK;
    struct sf_code_position position = sf_code_position_at(enter_special->start);
    struct sf_shadow_frame frame = compiled_frame(&position, entry);
    return add_java(search, &frame);
}

static enum progress add_stub(struct search *search, const struct sf_code_position *position)
{
    if (position->role == SF_ROLE_CALL_STUB || position->role == SF_ROLE_UPCALL_STUB)
        return add_entry_frame(search, position);
    if (position->frame_size)
        return add_stub_frame(search, position, search->at.sp + position->frame_size) ? GOES_ON
                                                                                      : STUCK;
    int64_t field =
        search->at.call_sp || search->at.is_from_anchor ? 0 : sf_sp_field_loaded_at(position->pc);
    return field ? cross_return_barrier(search,
                                        word_at(sf_offset(sf_probe_thread()->java_thread, field)))
                 : STUCK;
}

static enum progress add_next(struct search *search)
{
    struct sf_code_position position = sf_code_position_at(search->at.pc);
    struct sf_shadow_frame frame;
    if (position.kind == SF_IN_STUB)
        return add_stub(search, &position);
    return describe_java(&position, &search->at, &frame) ? add_java(search, &frame) : STUCK;
}

static enum sf_older_result finish(struct search *search, struct sf_shadow *shadow,
                                   enum progress progress, size_t frames_above)
{
    /* Above a floor, the next frame is one that the shadow stack already has. */
    while (progress == GOES_ON && (!search->floor || next_logical(search, 0)))
        progress = add_next(search);
    if (progress == DISAGREES)
        return SF_OLDER_DISAGREES;
    struct search_marks end = progress == AT_ROOT ? search->now : search->confirmed;
    if (!end.count || !sf_shadow_replace(shadow, (struct sf_shadow_span){end.logical, frames_above},
                                         search->found->frames, end.count))
        return SF_OLDER_NOT_FOUND;
    shadow->has_root |= progress == AT_ROOT;
    return SF_OLDER_FOUND;
}

enum sf_older_result sf_find_all_frames(struct sf_older_frames *scratch, struct sf_shadow *shadow,
                                        const ucontext_t *context, const struct sf_chunks *chunks)
{
    struct search search = {scratch, shadow, chunks, .now.logical = shadow->count};
    sf_native_truth(context, &scratch->native);
    return finish(&search, shadow, add_native(&search, sf_thread_anchor()), 0);
}

enum sf_older_result sf_find_callers(struct sf_older_frames *scratch, struct sf_shadow *shadow,
                                     struct sf_shadow_span span, const struct sf_chunks *chunks)
{
    struct search search = {scratch, shadow, chunks, span.below,
                            .now.logical = shadow->count - span.above};
    const struct sf_shadow_frame *callee = &shadow->frames[search.now.logical];
    if (callee->kind == SF_SHADOW_INTERPRETED && callee->fp)
        search.at = place_of_interpreted_caller(callee->fp);
    else if (callee->kind == SF_SHADOW_COMPILED && callee->sp)
        search.at = place_of_caller(callee->sp + sf_code_position_at(callee->routine).frame_size);
    else
        return SF_OLDER_NOT_FOUND;
    return finish(&search, shadow, GOES_ON, span.above);
}

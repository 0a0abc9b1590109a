#include "walker/core/walk/frozen.h"

enum {
    /* How far, in words, a thaw can have moved a chunk's top, and how many frames to try there. */
    MAX_THAWED_WORDS = 4096,
    MAX_THAWED_FRAMES = 16384,
    MAX_WORDS_TO_FP = 4096, /* a callee's locals, and an expression stack */
};

struct frozen_frame {
    uint64_t links_end; /* just above the younger frame's return address */
    uint64_t sp;        /* the unextended sp, which may be higher */
    uint64_t fp;        /* 0 unless it is interpreted */
    const struct sf_site *site;
    bool is_top;
    bool is_inferred;
};

bool sf_is_preempted(const struct sf_vm *vm, enum sf_frame_kind kind, uint64_t pc)
{
    if (kind != SF_FRAME_INTERPRETED)
        return kind == SF_FRAME_STUB || kind == SF_FRAME_JNI;
    const struct sf_codelet *codelet = sf_codelet_at(vm, pc);
    return codelet && (codelet->is_bytecode || codelet->is_method_entry);
}

const struct sf_site *sf_frozen_site(struct sf_cursor *cursor, uint64_t pc, bool is_top)
{
    const struct sf_vm *vm = cursor->vm;
    if (!sf_code_heap_at(vm, pc & vm->arch->address_mask))
        return NULL;
    const struct sf_site *site = sf_return_site(cursor, pc);
    if (!site || (site->traits & SF_SITE_YIELD) || (site->flags & SF_FRAME_CARRIER))
        return NULL;
    /* The wrapper of Object.wait0 resumes a little after its call. */
    bool is_at_call = !(site->traits & SF_SITE_NOT_AFTER_CALL) || site->kind == SF_FRAME_JNI;
    return is_at_call && (is_top || !sf_is_preempted(vm, site->kind, site->pc)) ? site : NULL;
}

/* Inside a chunk, pointers between frames are stored as distances in words. */
static bool read_relative(const struct sf_vm *vm, uint64_t origin, int32_t slot, uint64_t *address)
{
    if (!sf_read_word(&vm->memory, sf_offset(origin, slot), address))
        return false;
    *address = origin + *address * SF_WORD_SIZE;
    return true;
}

bool sf_holds_bytecode_of_method(const struct sf_vm *vm, uint64_t fp)
{
    const struct sf_interpreter_layout *layout = &vm->facts.interpreter;
    uint64_t address;
    uint64_t bytecode;
    struct sf_method method;
    if (!sf_read_word(&vm->memory, sf_offset(fp, layout->method_slot), &address) ||
        !sf_read_word(&vm->memory, sf_offset(fp, layout->bytecode_slot), &bytecode) ||
        !sf_method_read(vm, address, &method))
        return false;
    return method.bytecodes.start == method.bytecodes.end
               ? sf_method_is_native(vm, address)
               : sf_range_holds(method.bytecodes, bytecode);
}

static bool is_interpreted_frame(const struct sf_vm *vm, uint64_t links_end, uint64_t fp)
{
    uint64_t sp;
    return read_relative(vm, fp, vm->facts.interpreter.last_sp_slot, &sp) && sp >= links_end &&
           sp < fp && sf_holds_bytecode_of_method(vm, fp);
}

/* A freeze copies a stack address over the top frame's fp, and only then repairs it. Meanwhile the
 * frame is known by its own slots. */
static bool find_fp(const struct sf_vm *vm, const struct sf_chunk *chunk,
                    struct frozen_frame *frame)
{
    if (!read_relative(vm, frame->links_end - SF_LINK_SIZE, 0, &frame->fp))
        return false;
    if (frame->fp > frame->links_end && frame->fp < chunk->frames.end)
        return true;
    if (frame->links_end != chunk->frames.start)
        return false;
    frame->fp = frame->links_end;
    frame->is_inferred = true;
    for (unsigned i = 0; i < MAX_WORDS_TO_FP && frame->fp < chunk->frames.end; i++) {
        if (is_interpreted_frame(vm, frame->links_end, frame->fp))
            return true;
        frame->fp += SF_WORD_SIZE;
    }
    return false;
}

/* Fills in the site and fp from the links. */
static bool identify_frame(struct sf_cursor *cursor, const struct sf_chunk *chunk,
                           struct frozen_frame *frame)
{
    const struct sf_vm *vm = cursor->vm;
    uint64_t pc;
    if (!sf_read_word(&vm->memory, frame->links_end - SF_WORD_SIZE, &pc))
        return false;
    const struct sf_site *site = sf_frozen_site(cursor, pc, frame->is_top);
    /* A freeze first copies the barrier over the top frame's pc, and only then repairs it. */
    if (site && (site->traits & SF_SITE_RETURN_BARRIER) && frame->links_end == chunk->frames.start)
        site = sf_frozen_site(cursor, chunk->pc, false);
    if (!site)
        return false;
    frame->site = site;
    frame->fp = 0;
    return !(site->traits & SF_SITE_INTERPRETER) || find_fp(vm, chunk, frame);
}

/* After the last frame, the caller's `links_end` is the end of the chunk's frames. */
static bool find_caller(const struct sf_vm *vm, const struct sf_chunk *chunk,
                        const struct frozen_frame *frame, struct frozen_frame *caller)
{
    const struct sf_interpreter_layout *layout = &vm->facts.interpreter;
    uint64_t end = chunk->frames.end;
    *caller = (struct frozen_frame){.sp = sf_offset(frame->sp, frame->site->frame_size)};
    if (!frame->fp) {
        caller->links_end = caller->sp >= end - SF_LINK_SIZE ? end : caller->sp;
        return caller->links_end > frame->links_end && caller->sp <= chunk->whole.end;
    }
    uint64_t locals;
    if (!read_relative(vm, frame->fp, layout->locals_slot, &locals))
        return false;
    caller->links_end = locals + SF_WORD_SIZE >= end ? end : frame->fp + SF_LINK_SIZE;
    return caller->links_end == end ||
           read_relative(vm, frame->fp, layout->caller_sp_slot, &caller->sp);
}

static bool add_frames(struct sf_cursor *cursor, const struct sf_chunk *chunk, uint64_t top)
{
    struct frozen_frame caller = {
        .links_end = top, .sp = top, .is_top = true, .is_inferred = top != chunk->frames.start};
    while (caller.links_end < chunk->frames.end) {
        struct frozen_frame frame = caller;
        if (!identify_frame(cursor, chunk, &frame) ||
            !find_caller(cursor->vm, chunk, &frame, &caller))
            return false;
        sf_cursor_move(cursor, (struct sf_anchor){frame.sp, frame.site->pc, frame.fp},
                       SF_FOUND_BY_CONTINUATION);
        uint8_t flags = frame.is_inferred ? SF_FRAME_FROZEN | SF_FRAME_INFERRED : SF_FRAME_FROZEN;
        if (!sf_cursor_add_flagged_frames(cursor, frame.site, &caller.sp, flags))
            return false;
    }
    return true;
}

/* The stack space that HotSpot counts for consecutive frames: their extent and padding. */
struct frames_extent {
    uint64_t top;
    uint64_t start; /* higher, if an interpreted top frame was aligned */
    struct sf_padding padding;
    uint64_t last_pc;
    int64_t last_size;
    bool starts_interpreted;
};

static bool measure_frames(struct sf_cursor *cursor, const struct sf_chunk *chunk,
                           struct sf_range run, unsigned *budget, struct frames_extent *extent)
{
    const struct sf_vm *vm = cursor->vm;
    *extent = (struct frames_extent){.top = run.start, .start = run.start};
    struct frozen_frame caller = {.links_end = run.start, .sp = run.start, .is_top = true};
    for (; *budget > 0 && caller.links_end < run.end; --*budget) {
        struct frozen_frame frame = caller;
        if (!identify_frame(cursor, chunk, &frame) || !find_caller(vm, chunk, &frame, &caller))
            return false;
        if (frame.fp && frame.links_end == run.start) {
            extent->starts_interpreted = true;
            if (!read_relative(vm, frame.fp, vm->facts.interpreter.last_sp_slot, &extent->start))
                return false;
        }
        sf_padding_add(&extent->padding, frame.fp);
        extent->last_pc = frame.site->pc;
        extent->last_size = frame.site->frame_size;
    }
    return caller.links_end == run.end;
}

/* The room is rounded up to an even number of words. No frame is as small as that slack. */
static bool matches_room(const struct sf_vm *vm, const struct sf_chunk *chunk, uint64_t start,
                         uint64_t padding, uint64_t room)
{
    uint64_t margin = vm->facts.thaw_margin_words * (uint64_t)SF_WORD_SIZE;
    return room - (chunk->whole.end - start + padding + margin) <= SF_WORD_SIZE;
}

/* A thaw raises the chunk's top long before the frames are on the stack, but leaves their bytes.
 * The room was reserved for the chunk as it was, so the old top is found from the room's size. */
static bool find_thawing_frames(struct sf_cursor *cursor, const struct sf_chunk *chunk,
                                uint64_t room, struct frames_extent *thawing)
{
    unsigned budget = (unsigned)(cursor->trace->capacity & INT32_MAX);
    struct frames_extent remaining;
    struct sf_range run = {chunk->frames.start, chunk->frames.start};
    *thawing = (struct frames_extent){.top = run.start};
    if (!measure_frames(cursor, chunk, chunk->frames, &budget, &remaining))
        return false;
    if (run.end < chunk->frames.end &&
        matches_room(cursor->vm, chunk, remaining.start, remaining.padding.size, room))
        return true;

    budget = MAX_THAWED_FRAMES;
    for (unsigned i = 0; i < MAX_THAWED_WORDS && run.start > chunk->whole.start; i++) {
        run.start -= SF_WORD_SIZE;
        if (!measure_frames(cursor, chunk, run, &budget, thawing))
            continue;
        uint64_t joint =
            thawing->padding.ends_compiled && remaining.starts_interpreted ? SF_WORD_SIZE : 0;
        if (matches_room(cursor->vm, chunk, thawing->start,
                         thawing->padding.size + joint + remaining.padding.size, room))
            return true;
    }
    return false;
}

bool sf_add_frozen_frames(struct sf_cursor *cursor, uint64_t continuation, uint64_t thaw_room)
{
    struct sf_chunk_layout *layout = &cursor->walker->chunk_layout;
    struct sf_chunk chunk = {0};
    bool is_whole = sf_continuation_tail(cursor->vm, layout, continuation, &chunk.parent) &&
                    (chunk.parent || !thaw_room);
    for (unsigned i = 0; is_whole && chunk.parent; i++) {
        if (i == SF_MAX_CHUNKS || !sf_chunk_read(cursor->vm, layout, chunk.parent, &chunk))
            return false;
        struct frames_extent thawing = {.top = chunk.frames.start};
        is_whole =
            (i > 0 || !thaw_room || find_thawing_frames(cursor, &chunk, thaw_room, &thawing)) &&
            add_frames(cursor, &chunk, thawing.top);
    }
    return is_whole;
}

enum sf_tail_in_thaw sf_examine_tail(struct sf_cursor *cursor, uint64_t continuation,
                                     struct sf_range room)
{
    const struct sf_vm *vm = cursor->vm;
    struct sf_chunk_layout *layout = &cursor->walker->chunk_layout;
    struct sf_chunk chunk;
    uint64_t address;
    if (!sf_continuation_tail(vm, layout, continuation, &address))
        return SF_TAIL_IS_THAWING;
    if (!address)
        return SF_TAIL_IS_NULL;
    /* A parent is never empty. */
    if (!sf_chunk_read(vm, layout, address, &chunk) || chunk.frames.start == chunk.frames.end)
        return SF_TAIL_IS_THAWING;
    struct frames_extent thawing;
    if (!find_thawing_frames(cursor, &chunk, room.end - room.start, &thawing))
        return SF_TAIL_IS_PARENT;
    if (thawing.top == chunk.frames.start)
        return SF_TAIL_UNTOUCHED;
    /* The oldest frame is copied first, to just below the entry. If compiled, so is its pc. */
    uint64_t pc;
    if (!thawing.padding.ends_compiled ||
        !sf_read_word(&vm->memory, sf_offset(room.end, -thawing.last_size) - SF_WORD_SIZE, &pc))
        return SF_TAIL_IN_DOUBT;
    return (pc & vm->arch->address_mask) == thawing.last_pc ? SF_TAIL_IS_THAWING
                                                            : SF_TAIL_UNTOUCHED;
}

bool sf_find_preempted_pc(struct sf_cursor *cursor, uint64_t continuation, uint64_t *pc)
{
    const struct sf_vm *vm = cursor->vm;
    struct sf_chunk_layout *layout = &cursor->walker->chunk_layout;
    struct sf_chunk chunk;
    uint64_t address;
    if (!sf_continuation_tail(vm, layout, continuation, &address) ||
        !sf_chunk_read(vm, layout, address, &chunk) || chunk.frames.start == chunk.frames.end)
        return false;
    const struct sf_site *top = sf_frozen_site(cursor, chunk.pc, true);
    if (!top || !sf_is_preempted(vm, top->kind, top->pc))
        return false;
    *pc = top->pc;
    return top->kind != SF_FRAME_STUB || !vm->facts.preemption_returns_from_stub ||
           sf_read_word(&vm->memory, sf_offset(chunk.frames.start, top->frame_size) - SF_WORD_SIZE,
                        pc);
}

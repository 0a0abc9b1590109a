/* One walk in progress, and the ways in which it adds frames to its trace. */
#ifndef SF_CORE_CURSOR_H
#define SF_CORE_CURSOR_H

#include "walker/core/hotspot/threads.h"
#include "walker/core/walk/walker.h"

/* The saved fp and the return address, which lie just below the caller's sp. */
#define SF_LINK_SIZE (2 * (uint64_t)SF_WORD_SIZE)

struct sf_cursor {
    struct sf_walker *walker;
    const struct sf_vm *vm;
    struct sf_trace *trace;
    uint64_t java_thread;
    bool is_java_only;

    /* The next frame, and how the walk got to it. */
    struct sf_registers registers;
    bool interrupted;
    enum sf_found_by found_by;

    struct sf_anchor anchor; /* the nearest one that the walk has not passed */
    bool has_passed_deoptimization;
    size_t yield_caller; /* index of the frame below a yield that the walk has passed, or 0 */
    struct sf_fault fault;
};

/* A whole walk is the first of these, then the second for as long as it is true, then the third. */
void sf_walk_begin(struct sf_cursor *cursor, struct sf_walker *walker,
                   const struct sf_thread *thread, bool is_java_only, struct sf_trace *trace);
bool sf_step(struct sf_cursor *cursor);
void sf_walk_end(struct sf_cursor *cursor);

static inline bool sf_cursor_follows_stub(const struct sf_cursor *cursor)
{
    const struct sf_trace *trace = cursor->trace;
    return trace->count > 0 && trace->frames[trace->count - 1].kind == SF_FRAME_STUB;
}

static inline uint64_t sf_cursor_sp(const struct sf_cursor *cursor)
{
    return cursor->registers.value[cursor->vm->arch->sp];
}

/* On AArch64 an interpreted frame begins inside the unused part of an interpreted caller's
 * expression stack, and may lie above the sp that it saved. Then the caller ends just above this
 * frame's return address. */
static inline uint64_t sf_sp_of_caller(const struct sf_vm *vm, uint64_t fp, uint64_t saved_sp,
                                       uint64_t caller_pc)
{
    uint64_t end = fp + SF_LINK_SIZE;
    return saved_sp < end && !vm->arch->call_push &&
                   sf_in_interpreter(vm, caller_pc & vm->arch->address_mask)
               ? end
               : saved_sp;
}

/* The site of a return address, or NULL. It lasts until the next look-up. */
static inline const struct sf_site *sf_return_site(const struct sf_cursor *cursor, uint64_t pc)
{
    enum sf_end ignored;
    return sf_walker_site(cursor->walker, pc, false, &ignored);
}

/* Notes why the walk cannot go on. Returns false. */
static inline bool sf_cursor_fail(struct sf_cursor *cursor, enum sf_end end, uint64_t address)
{
    cursor->fault = (struct sf_fault){end, address};
    return false;
}

/* Moves to a frame of which only sp, pc and perhaps fp are known. */
void sf_cursor_move(struct sf_cursor *cursor, struct sf_anchor frame, enum sf_found_by found_by);

/* Adds the frames that the site stands for. `caller_sp` may be NULL. It may look up another site,
 * which invalidates this one. */
bool sf_cursor_add_frames(struct sf_cursor *cursor, const struct sf_site *site,
                          const uint64_t *caller_sp);

/* The same, with these enum sf_frame_flag set on each. */
bool sf_cursor_add_flagged_frames(struct sf_cursor *cursor, const struct sf_site *site,
                                  const uint64_t *caller_sp, uint8_t flags);

bool sf_cursor_add_gap(struct sf_cursor *cursor, enum sf_end cause);

#endif

/* The frames inside stack chunks, and those that a thaw has just moved out of one. */
#ifndef SF_CORE_FROZEN_H
#define SF_CORE_FROZEN_H

#include "walker/core/walk/cursor.h"

/* Adds every frozen frame of a continuation. While a thaw is under way, `thaw_room` is the number
 * of bytes that it has reserved on the stack, and the frames that it is moving count as frozen. */
bool sf_add_frozen_frames(struct sf_cursor *cursor, uint64_t continuation, uint64_t thaw_room);

/* How the continuation's tail chunk relates to a thaw. A thaw's room is the stack space that the
 * thaw stub has reserved for one whole chunk. */
enum sf_tail_in_thaw {
    SF_TAIL_IS_THAWING, /* or cannot be read */
    SF_TAIL_UNTOUCHED,  /* the room matches its size, but has none of its frames */
    SF_TAIL_IN_DOUBT,   /* the room matches its size, and may have some of its frames */
    SF_TAIL_IS_PARENT,  /* the thawed chunk has been unlinked, and this is its parent */
    SF_TAIL_IS_NULL,
};

enum sf_tail_in_thaw sf_examine_tail(struct sf_cursor *cursor, uint64_t continuation,
                                     struct sf_range room);

/* The pc of the frame that is on top of the stack when a thread reaches the preemption stub. */
bool sf_find_preempted_pc(struct sf_cursor *cursor, uint64_t continuation, uint64_t *pc);

/* The site of a pc at which a frame can have been frozen, or NULL. Only a continuation's top frame
 * can have been preempted. */
const struct sf_site *sf_frozen_site(struct sf_cursor *cursor, uint64_t pc, bool is_top);

/* Whether a frozen frame had called the VM, and not a Java method. */
bool sf_is_preempted(const struct sf_vm *vm, enum sf_frame_kind kind, uint64_t pc);

/* Whether the bcp slot at this fp points into the Method in its method slot. */
bool sf_holds_bytecode_of_method(const struct sf_vm *vm, uint64_t fp);

/* HotSpot reserves a word to align each frame that is interpreted or has an interpreted caller. */
struct sf_padding {
    uint64_t size;
    bool ends_compiled;
};

static inline void sf_padding_add(struct sf_padding *padding, bool is_interpreted)
{
    if (is_interpreted)
        padding->size += padding->ends_compiled ? 2 * SF_WORD_SIZE : SF_WORD_SIZE;
    padding->ends_compiled = !is_interpreted;
}

struct sf_thaw {
    struct sf_range room; /* it ends at the ContinuationEntry */
    bool is_for_return;   /* a frame has returned to the barrier */
};

struct sf_thawed {
    struct sf_anchor top;
    bool has_frozen_caller;
    bool is_new; /* this thaw has written the oldest frame's return address */
};

/* Looks for the frames of a slow thaw that has emptied its chunk: they fill the room. */
bool sf_find_thawed_frames(struct sf_cursor *cursor, const struct sf_thaw *thaw,
                           struct sf_thawed *thawed);

/* Adds the top one, and moves to its caller. */
bool sf_enter_thawed_frames(struct sf_cursor *cursor, const struct sf_thawed *thawed);

#endif

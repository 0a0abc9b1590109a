/* The frames inside stack chunks, and those that a thaw has just moved out of one. */
#ifndef SF_CORE_FROZEN_H
#define SF_CORE_FROZEN_H

#include "walker/core/walk/cursor.h"

/* Adds every frozen frame of a continuation. While a thaw is under way, `thaw_room` is the number
 * of bytes that it has reserved on the stack, and the frames that it is moving count as frozen. */
bool sf_add_frozen_frames(struct sf_cursor *cursor, uint64_t continuation, uint64_t thaw_room);

/* What the continuation's tail says about a thaw that has reserved this room. */
enum sf_tail_in_thaw {
    SF_TAIL_IS_THAWING, /* or cannot be read */
    SF_TAIL_UNTOUCHED,  /* the room would fit it, but holds no frame that has left it */
    SF_TAIL_IN_DOUBT,   /* the room would fit it, and may hold such a frame */
    SF_TAIL_IS_PARENT,  /* of the chunk that the room was for */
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

/* Whether the slots of an interpreted frame with this fp would agree on its method. */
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
    struct sf_range room; /* reserved on the stack for the whole chunk; it ends at the entry */
    bool is_for_return;   /* a frame has returned to the barrier */
};

struct sf_thawed {
    struct sf_anchor top;
    bool has_frozen_caller;
    bool is_new; /* this thaw has written the return address of the oldest */
};

/* Looks for the frames of a slow thaw that has emptied its chunk: they fill the room. */
bool sf_find_thawed_frames(struct sf_cursor *cursor, const struct sf_thaw *thaw,
                           struct sf_thawed *thawed);

/* Adds the top one, and moves to its caller. */
bool sf_enter_thawed_frames(struct sf_cursor *cursor, const struct sf_thawed *thawed);

#endif

/* The method and bci of an interpreted frame on the shadow stack. */
#ifndef SF_ORACLE_STEP_INTERPRETED_H
#define SF_ORACLE_STEP_INTERPRETED_H

#include "oracle/step/shadow.h"

/* `memory` must survive bad addresses, and never be freed. */
bool sf_interpreted_init(const struct sf_memory *memory, struct sf_error *error);

/* A frame at the first instruction of a method's entry. False if `method` is unreadable. */
bool sf_interpreted_enter(struct sf_shadow_frame *frame, uint64_t method);

/* A frame that was built before the burst, read from its own slots when control returns to it. */
bool sf_interpreted_adopt(struct sf_shadow_frame *frame, uint64_t fp);

/* Moves the frame's bci to `bcp`, if that points into its bytecodes. */
void sf_interpreted_move(struct sf_shadow_frame *frame, uint64_t bcp);

/* Updates the bci of the innermost Java frame, interpreted or logical, if its stored bytecode
 * pointer has changed since it was last seen. */
void sf_interpreted_watch(struct sf_shadow_frame *frame);

/* The bytecode pointer that is stored in the frame, or 0. */
uint64_t sf_interpreted_saved_bcp(const struct sf_shadow_frame *frame);

#endif

#ifndef SF_CORE_BODY_H
#define SF_CORE_BODY_H

#include "core/analysis/flow.h"

/* The short way for most pcs in compiled Java. 0 unless the frame is certainly whole, and as
 * declared, both before and after the instruction at `pc`. Otherwise a bit for each byte from there
 * on at which it has met such an instruction. */
uint64_t sf_find_in_body(struct sf_flow *flow, const struct sf_routine *routine, uint64_t pc);

/* A call's record is at its return address, and a poll's at its start. */
static inline bool sf_is_at_record(const struct sf_routine *routine, uint64_t pc,
                                   const struct sf_instruction *instruction)
{
    bool is_call = instruction->control == SF_CONTROL_CALL;
    return (is_call || instruction->is_poll) && routine->has_record &&
           routine->has_record(routine->context, is_call ? pc + instruction->length : pc);
}

#endif

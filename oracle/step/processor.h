/* Single steps and breakpoints, with one file for each processor. Safe in a signal handler.
 */
#ifndef SF_ORACLE_STEP_PROCESSOR_H
#define SF_ORACLE_STEP_PROCESSOR_H

#include <signal.h>
#include <ucontext.h>

#include "oracle/step/cpu_state.h"

/* The bytes of stack that a call takes. */
extern const uint64_t sf_return_address_size;

/* In bytes from the call stub's fp: entry_frame_call_wrapper_offset in frame_<arch>.hpp. */
extern const int64_t sf_call_wrapper_slot;

/* Where there is no trap flag, the instruction under way runs from a copy. */
struct sf_processor {
    uint64_t pc; /* of the original */
    bool has_borrowed;
    uint64_t borrowed_register;
    uint64_t exclusive_address, exclusive_value; /* of the last load-exclusive */
};

enum sf_advance {
    SF_ADVANCE_PENDING, /* it will run when the signal handler returns, and a trap will follow */
    SF_ADVANCE_DONE,    /* it has been applied to the context */
    SF_ADVANCE_REFUSED,
};

bool sf_processor_init(struct sf_error *error);

uint64_t sf_context_pc(const ucontext_t *context);
void sf_context_set_pc(ucontext_t *context, uint64_t pc);
uint64_t sf_context_syscall(const ucontext_t *context);
struct sf_cpu_state sf_cpu_state_of(const ucontext_t *context);

/* If the code at `pc` begins by loading sp from the JavaThread, as a return barrier does, the
 * offset of that field; else 0. */
int64_t sf_sp_field_loaded_at(uint64_t pc);

/* The return address of the call that has just been made. */
uint64_t sf_return_address(const struct sf_cpu_state *now);

/* Where a native function that began with `entry_sp` keeps this return address, or NULL. `call_fp`
 * is its fp at the call that it is in, or 0 if it is on top. */
uint64_t *sf_return_address_place(ucontext_t *context, uint64_t entry_sp, uint64_t call_fp,
                                  uint64_t address);

/* Runs the one instruction at the pc. */
enum sf_advance sf_processor_advance(struct sf_processor *processor, ucontext_t *context);

/* Lets the thread run freely. */
void sf_processor_release(ucontext_t *context);

/* For SIGTRAP: true if it ends a step, false if it is for a breakpoint. Leaves the pc at the next
 * instruction or at the breakpoint. `processor` is NULL in a thread that is never stepped. */
bool sf_processor_end_step(struct sf_processor *processor, const siginfo_t *info,
                           ucontext_t *context);

/* For a fault: true, with the pc at the instruction, if it is the one being stepped that failed. */
bool sf_processor_cancel_step(struct sf_processor *processor, ucontext_t *context);

/* The effect of what ran between `last` and the next trap, at `next_pc`. */
enum sf_step_effect sf_effect_between(const struct sf_cpu_state *last, uint64_t next_pc);

/* `original` is the first four bytes at the pc. */
void sf_set_breakpoint(uint64_t pc, uint32_t original, bool on);

/* A permanent breakpoint instruction, which skipped functions return to. */
extern const char sf_fixed_breakpoint[] __attribute__((visibility("hidden")));

#endif

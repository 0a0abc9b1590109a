/* HotSpot's register conventions and code patterns on each processor: one file for each. They match
 * bytes on purpose. The walker decodes and follows the code, and an oracle must not share its
 * mistakes. */
#ifndef SF_ORACLE_JVM_MACHINE_H
#define SF_ORACLE_JVM_MACHINE_H

#include "surefoot.h"

#include <ucontext.h>

#define SF_ADDRESS_MASK ((UINT64_C(1) << 48) - 1) /* above it, a pointer's signature */

/* Registers by DWARF number. */
struct sf_machine {
    enum sf_arch arch;
    unsigned sp, fp;
    unsigned bytecode_pointer;
    /* Where an interpreter frame saves its bcp, in bytes from its fp. */
    int64_t bytecode_slot_in_jdk8, bytecode_slot;
};

extern const struct sf_machine sf_machine;

/* Sets the pc, and the sp, fp and bytecode pointer. */
void sf_set_context(ucontext_t *context, const struct sf_registers *registers);

/* Whether a compiled method at `code` has already popped some or all of its frame. */
bool sf_has_released_frame(const uint8_t *code);

/* Whether `code` is at the system call that returns from a signal handler, or at its set-up. */
bool sf_is_signal_return(const uint8_t *code);

/* Whether the function that ends at `end` is a longjmp whose unwind table cannot be followed. */
bool sf_ends_in_long_jump(const uint8_t *end);

/* Whether the code begins by saving and setting the frame pointer. */
bool sf_links_frame_at(uint64_t pc);

/* Whether the C function that starts at `start` has, by `pc`, pointed fp at an AArch64 frame
 * record: the caller's fp and the return address. */
bool sf_has_frame_record(uint64_t start, uint64_t pc);

/* Whether an entry codelet of the interpreter has the code that builds a frame. */
bool sf_builds_frame(uint64_t start, uint64_t end);

#endif

/* Flow analysis: the rule for any pc, found by following the stack pointer through the code.
 *
 * It looks in one of two directions. Ahead, it runs from the pc to a point where the frame's shape
 * is known, and says where the caller's values must be now to arrive there. Behind, it runs from an
 * entry to the pc, and says where the caller's values have gone. It needs only memory. */
#ifndef SF_CORE_FLOW_H
#define SF_CORE_FLOW_H

#include "walker/core/analysis/instruction.h"
#include "walker/core/base/memory.h"
#include "walker/core/base/rule.h"
#include "walker/core/hotspot/unexported.h"

/* The code to analyse, and what is known of it. Only `code` is required. */
struct sf_routine {
    struct sf_range code;
    /* CodeBlob::_frame_size in bytes, called the declared size. It includes the return address and,
     * below that, the caller's fp. */
    int32_t frame_size;
    /* Compiled Java leaves by a direct jump only without its frame, and its indirect jumps are
     * switches. Other code may jump anywhere in any state. */
    bool is_compiled_java;
    /* The pc is a return address, so only preserved registers have a value. */
    bool is_caller;
    bool has_switches;    /* an indirect jump is taken to lead to the code that follows it */
    bool verify_oop_pops; /* see sf_flow_calls_verify_oop() */
    /* Whether a PcDesc has this pc. At a call or a poll, the frame then has its declared size. */
    bool (*has_pc_desc)(const void *context, uint64_t pc);
    const void *context;
    /* Of _last_Java_sp in the JavaThread. Code that stores sp there has its declared frame. */
    int32_t anchor_offset;
    uint8_t thread_register;
    const struct sf_interpreter_layout *interpreter;
};

/* A call's PcDesc is at its return address, and a poll's at its start. */
bool sf_is_at_pc_desc(const struct sf_routine *routine, uint64_t pc,
                      const struct sf_instruction *instruction);

struct sf_flow_result {
    struct sf_rule rule;
    struct sf_location method; /* while an interpreted frame exists */
    bool may_have_method;      /* `method` is unknown only because some path overwrites it */
    bool is_in_caller;         /* the frame is that of the caller of the code's entry */
    bool has_inner_frame;      /* fp points at the fp that the locations mean */
    enum sf_place place;
    int32_t pushed; /* in a thaw stub: bytes pushed since it reserved stack space */
};

enum sf_certainty {
    SF_FLOW_NONE,
    SF_FLOW_IF_TAIL_CALL, /* right if the jump that ends the path is a tail call */
    SF_FLOW_CERTAIN,
};

enum sf_entry_kind {
    SF_ENTRY_CALL,
    SF_ENTRY_UNKNOWN,           /* nothing is known until the code sets the anchor */
    SF_ENTRY_ADAPTER,           /* a call, after which the caller's sp need not be kept */
    SF_ENTRY_DECLARED_FRAME,    /* a handler, entered with the frame in place */
    SF_ENTRY_INTERPRETED_CALL,  /* method and caller's sp in registers */
    SF_ENTRY_INTERPRETER_FRAME, /* fp points at a whole interpreter frame */
};

/* A decoder, and working memory for the search. Only sf_flow_init() allocates. */
struct sf_flow;

enum sf_certainty sf_flow_ahead(struct sf_flow *flow, const struct sf_routine *routine, uint64_t pc,
                                struct sf_flow_result *result);

/* With an `entry` of 0, every instruction that earlier ones do not lead to is an entry or, in
 * compiled Java, every return address with a PcDesc. */
bool sf_flow_behind(struct sf_flow *flow, const struct sf_routine *routine, enum sf_entry_kind kind,
                    uint64_t entry, uint64_t pc, struct sf_flow_result *result);

/* The same from any instruction whose rule is known. */
bool sf_flow_behind_from(struct sf_flow *flow, const struct sf_routine *routine, uint64_t start,
                         struct sf_rule rule, uint64_t pc, struct sf_flow_result *result);

/* Whether the pc runs straight to a trap, after a branch whose rule is certain. That rule is then
 * carried on to the pc, unless the code on the way loses the caller. */
bool sf_flow_dead_end(struct sf_flow *flow, const struct sf_routine *routine, uint64_t pc,
                      struct sf_flow_result *result, bool *has_rule);

/* Looks behind from the nearest branches before the pc, in compiled Java. */
bool sf_flow_behind_from_branch(struct sf_flow *flow, const struct sf_routine *routine, uint64_t pc,
                                struct sf_flow_result *result);

/* Looks ahead, then behind from `entry` unless that is 0, then from any other entry, then
 * trusts a tail call, then looks ahead from a little before the pc, and last behind from a call. */
bool sf_flow_find(struct sf_flow *flow, const struct sf_routine *routine, uint64_t entry,
                  uint64_t pc, struct sf_flow_result *result);

/* A thaw stub reserves stack space, calls the VM to fill it with frames, and goes on from the
 * sp that the call returns. */
enum sf_thaw_phase {
    SF_THAW_NONE, /* the routine is not such a stub */
    SF_THAW_BEFORE,
    SF_THAW_RETURNING, /* at that call's return address; `result` is as for SF_THAW_AFTER */
    SF_THAW_AFTER,     /* `result` has the rule that leads into the new frames */
};

enum sf_thaw_phase sf_flow_thaw_phase(struct sf_flow *flow, const struct sf_routine *routine,
                                      uint64_t pc, struct sf_flow_result *result);

/* Whether some path from the routine's start stores the Method and sender sp in a frame. */
bool sf_flow_builds_frame(struct sf_flow *flow, const struct sf_routine *routine);

/* Whether any instruction of the routine writes fp. */
bool sf_flow_writes_fp(struct sf_flow *flow, const struct sf_routine *routine);

/* Whether the interpreter is about to reload its bytecode register, which is then stale. */
bool sf_flow_reloads_bytecode(struct sf_flow *flow, const struct sf_routine *routine, uint64_t pc);

struct sf_jump {
    struct sf_range code; /* the jump, with the instructions that load its target */
    uint64_t target;      /* 0 if that is no constant */
};

/* The jump that the code at `pc` runs straight to, within a few instructions. */
bool sf_flow_next_jump(struct sf_flow *flow, uint64_t pc, struct sf_jump *jump);

/* The instruction that ends at `pc` and writes `reg`. It prefers the longest, since the last bytes
 * of an immediate may also decode as one. */
bool sf_flow_write_before(struct sf_flow *flow, uint64_t pc, uint8_t reg,
                          struct sf_instruction *instruction);

/* Where the code jumps within a few instructions, if it leaves sp, fp and lr alone; or 0. */
uint64_t sf_flow_veneer_target(struct sf_flow *flow, uint64_t pc);

/* Whether some call instruction ends at this address. */
bool sf_flow_follows_call(struct sf_flow *flow, uint64_t address);

/* The same bytes may end calls of several lengths, so one match rules out no other. */
bool sf_flow_call_before(struct sf_flow *flow, uint64_t address, size_t length,
                         struct sf_instruction *call);

/* Under -XX:+VerifyOops, x86-64 code pushes r10, rax and two arguments, loads rax from memory and
 * calls it. That stub restores every register and pops all four words. No other callee pops
 * anything, though a far one is called through rax too, with a constant. */
bool sf_flow_calls_verify_oop(struct sf_flow *flow, const struct sf_routine *routine, uint64_t pc,
                              const struct sf_instruction *instruction);

/* The pc of such a call, if one ends at this address; or 0. */
uint64_t sf_flow_verify_oop_before(struct sf_flow *flow, uint64_t address);

/* Whether the code at `pc` makes the system call that ends a signal handler. */
bool sf_flow_returns_from_signal(struct sf_flow *flow, uint64_t pc);

bool sf_flow_decode(struct sf_flow *flow, uint64_t pc, struct sf_instruction *instruction);

/* The rule at the first instruction of a function. */
struct sf_rule sf_entry_rule(const struct sf_arch_info *arch);

/* The rule for a frame that ends so many bytes above a register. */
struct sf_rule sf_frame_rule(unsigned base, int32_t size);

/* The rule wherever a frame has its declared size. */
static inline struct sf_rule sf_declared_frame_rule(const struct sf_arch_info *arch,
                                                    int32_t frame_size)
{
    return sf_frame_rule(arch->sp, frame_size);
}

#endif

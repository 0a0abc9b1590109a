/* One piece of generated code, with what HotSpot declares about it. */
#ifndef SF_REPLAY_AUDIT_REGION_H
#define SF_REPLAY_AUDIT_REGION_H

#include "replay/audit/operation.h"

enum sf_code_kind {
    SF_CODE_C1,
    SF_CODE_C2,
    SF_CODE_JVMCI,
    SF_CODE_NATIVE_WRAPPER,
    SF_CODE_INTERPRETER,
    SF_CODE_ADAPTER,
    SF_CODE_DISPATCH, /* vtable, itable and inline cache stubs */
    SF_CODE_STUB,
    SF_CODE_ARCHIVE,
    SF_CODE_IDLE, /* what nothing can run: a buffer to assemble in, or a dead or unborn nmethod */
    SF_CODE_KIND_COUNT,
};

/* The state of the stack at an entry. */
enum sf_convention {
    SF_ENTERED_SOMEHOW, /* only the address is declared, and that may be of data */
    SF_ENTERED_BY_CALL,
    SF_ENTERED_WITH_FRAME,     /* which has its declared size */
    SF_ENTERED_AS_INTERPRETED, /* a call, with the caller's sp in a register */
    SF_ENTERED_IN_INTERPRETER_FRAME,
};

struct sf_entry {
    uint64_t pc;
    enum sf_convention convention;
};

struct sf_code_region {
    enum sf_code_kind kind;
    struct sf_range code;
    int32_t frame_size;
    uint64_t stubs;     /* where an nmethod's second section starts: nothing falls into that */
    uint64_t old_bytes; /* from here on, bytes may be left from a blob that has been freed */
    SF_ARRAY(uint8_t) bytes;
    SF_ARRAY(struct sf_entry) entries;
    SF_ARRAY(struct sf_range) headers; /* of the routines in it */
    SF_ARRAY(uint64_t) pc_descs;       /* their pcs, in order */
};

enum sf_link {
    SF_LINK_SP,
    SF_LINK_RETURN_ADDRESS,
    SF_LINK_FP,
    SF_LINK_METHOD,
    SF_LINK_COUNT,
};

/* What the walker says of a pc. */
struct sf_pc_claim {
    bool has_rule;
    bool uses_thread; /* the caller is in a stack chunk, which the thread leads to */
    bool is_lost;     /* the audit has seen the code destroy the way to its caller */
    bool is_deoptimizing;
    bool is_stub;         /* and no adapter: it may fill in its own return address */
    bool has_inner_frame; /* fp points at the fp that the links mean */
    bool is_throwing;     /* an nmethod's exception handler, which stands for the pc that threw */
    struct sf_location links[SF_LINK_COUNT];
};

/* The walker that is audited, and the JVM around the region. */
struct sf_auditee {
    const struct sf_arch_info *arch;
    const struct sf_unexported *facts;
    int32_t anchor_offset; /* of _last_Java_sp in a JavaThread */
    /* For a thread that was interrupted at the pc, or else one that will return there. */
    struct sf_pc_claim (*claim)(void *context, uint64_t pc, bool interrupted);
    bool (*is_code)(void *context, uint64_t address); /* generated or native */
    bool (*is_generated)(void *context, uint64_t address);
    void *context;
    bool verify_oop_pops;
};

#endif

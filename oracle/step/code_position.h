/* What kind of code lies at a pc of this process, as far as following execution needs to know. */
#ifndef SF_ORACLE_STEP_CODE_POSITION_H
#define SF_ORACLE_STEP_CODE_POSITION_H

#include "oracle/jvm/code_events.h"

enum sf_position_kind {
    SF_IN_NATIVE_CODE,
    SF_IN_STUB,
    SF_IN_NMETHOD,
    SF_IN_INTERPRETER,
};

enum sf_position_role {
    SF_ROLE_NONE,
    SF_ROLE_ENTRY,           /* an nmethod's entry point, or a codelet that builds a frame */
    SF_ROLE_FRAMELESS_ENTRY, /* the codelet of an intrinsic or abstract method */
    SF_ROLE_BYTECODE,
    SF_ROLE_HANDLER,         /* where a deoptimisation or an exception enters an nmethod */
    SF_ROLE_HANDLER_LOOKUP,  /* a stub that finds its caller's exception handler */
    SF_ROLE_CATCH_EXCEPTION, /* where the call stub goes on after an exception */
    SF_ROLE_DEOPT_BLOB,      /* a blob that replaces its caller with interpreted frames */
    SF_ROLE_THAW,            /* the stub that mounts a continuation's frozen frames */
    SF_ROLE_UNMOUNT,   /* the routines that drop a continuation's frames once they are frozen */
    SF_ROLE_UNCALLED,  /* another stub that is entered with no return address, as for a poll */
    SF_ROLE_CALL_STUB, /* where Java code returns to the call stub */
    SF_ROLE_UPCALL_STUB,
};

struct sf_code_position {
    uint64_t pc;
    enum sf_position_kind kind;
    enum sf_position_role role;
    uint64_t routine; /* where its blob, stub or codelet starts; 0 in native code */
    const char *name; /* of the blob, stub or codelet */
    const struct sf_code_event *event; /* nmethods; NULL until it has been posted */
    jmethodID method;                  /* of that event */
    uint32_t frame_size;               /* in bytes, as its blob declares it; or 0 */
    uint32_t original_pc_offset;       /* nmethods: from sp to where deoptimisation saves the pc */
};

void sf_code_positions_init(void);

/* Safe in a signal handler. */
struct sf_code_position sf_code_position_at(uint64_t pc);

#endif

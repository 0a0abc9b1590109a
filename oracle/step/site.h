/* What kind of code lies at a pc of this process, as far as following execution needs to know. */
#ifndef SF_ORACLE_STEP_SITE_H
#define SF_ORACLE_STEP_SITE_H

#include "oracle/jvm/code_events.h"

enum sf_site_kind {
    SF_SITE_NATIVE,
    SF_SITE_STUB,
    SF_SITE_NMETHOD,
    SF_SITE_INTERPRETER,
};

enum sf_site_role {
    SF_ROLE_NONE,
    SF_ROLE_ENTRY,           /* an nmethod's entry point, or a codelet that builds a frame */
    SF_ROLE_FRAMELESS_ENTRY, /* the codelet of an intrinsic or abstract method */
    SF_ROLE_BYTECODE,
    SF_ROLE_HANDLER,        /* where a deoptimisation or an exception enters an nmethod */
    SF_ROLE_CATCHER,        /* a stub that C1 code calls to find the handler for an exception */
    SF_ROLE_PART_OF_CALLER, /* where the call stub goes on after an exception */
    SF_ROLE_DEOPTIMIZER,    /* a blob that replaces its caller with interpreted frames */
    SF_ROLE_THAW,           /* the stub that mounts a continuation's frozen frames */
    SF_ROLE_UNMOUNT, /* the routines that drop a continuation's frames once they are frozen */
};

struct sf_site {
    uint64_t pc;
    enum sf_site_kind kind;
    enum sf_site_role role;
    uint64_t routine; /* where its blob, stub or codelet starts; 0 in native code */
    const char *name; /* of the blob, stub or codelet */
    const struct sf_code_event *event; /* nmethods; NULL until it has come */
    jmethodID method;                  /* of that event */
};

void sf_sites_init(void);

/* Safe in a signal handler. */
struct sf_site sf_site_at(uint64_t pc);

#endif

/* A site is everything that the code alone says about a pc: which frames it stands for, and the
 * rule that leads to their caller. It does not depend on any stack. */
#ifndef SF_CORE_SITE_H
#define SF_CORE_SITE_H

#include "walker/core/analysis/flow.h"
#include "walker/core/hotspot/nmethod.h"
#include "walker/core/hotspot/stubs.h"

#define SF_MAX_INLINE_DEPTH 1024

enum sf_site_trait {
    SF_SITE_INTERPRETER = 1 << 0,      /* `method` locates the frame's Method */
    SF_SITE_METHOD_ENTRY = 1 << 1,     /* no bytecode has run yet */
    SF_SITE_LIVE_BYTECODE = 1 << 2,    /* the bcp register may be ahead of its slot */
    SF_SITE_JAVA_CALL = 1 << 3,        /* where Java code returns into the call stub */
    SF_SITE_NOT_AFTER_CALL = 1 << 4,   /* a return address only if a stub has put it there */
    SF_SITE_REDIRECTED = 1 << 5,       /* a deopt or exception handler: see `original_pc` */
    SF_SITE_DEOPTIMIZING = 1 << 6,     /* the deoptimisation or uncommon trap blob */
    SF_SITE_POLL_HANDLER = 1 << 7,     /* a SafepointBlob */
    SF_SITE_THAW = 1 << 8,             /* the caller is frozen in a stack chunk */
    SF_SITE_RETURN_BARRIER = 1 << 9,   /* no frame: it replaces a frozen caller's pc */
    SF_SITE_THAWING = 1 << 10,         /* the VM is thawing into the space from sp + `frame_size` */
    SF_SITE_YIELD = 1 << 11,           /* Continuation.doYield */
    SF_SITE_WHOLE_FRAME = 1 << 12,     /* an interpreted frame with every slot in place */
    SF_SITE_METHOD_IN_DOUBT = 1 << 13, /* a stub, unless `method` has this codelet as entry */
    SF_SITE_PREEMPTED = 1 << 14,       /* the preempt stub: the caller's pc is in a chunk */
    SF_SITE_INNER_FRAME = 1 << 15,     /* fp points at the interpreted frame's fp */
};

struct sf_site {
    uint64_t pc;
    uint64_t blob;                 /* 0 in the interpreter, and outside the code cache */
    uint64_t subject;              /* a stub's name, or a compiled frame's Method */
    const struct sf_scope *scopes; /* a compiled frame's inline chain, innermost first */
    uint16_t scope_count;
    uint16_t traits;
    int32_t frame_size;
    bool interrupted;
    uint8_t kind; /* the rest as in struct sf_frame */
    uint8_t compiler;
    uint8_t tier;
    uint8_t place;
    uint8_t flags;
    uint8_t finds_caller_by;

    struct sf_rule rule;
    struct sf_location method;
    struct sf_location original_pc; /* in a handler: where the frame really stopped */
};

/* The state of sf_site_analyse(). Set `vm` and `flow`, and zero the rest. */
struct sf_site_analyser {
    const struct sf_vm *vm;
    struct sf_flow *flow;
    uint8_t codelet_shapes[SF_MAX_CODELETS];     /* whether each builds or changes a frame */
    struct sf_range bounds;                      /* of the generated routine around the last site */
    struct sf_scope scopes[SF_MAX_INLINE_DEPTH]; /* of the last site */
};

/* Works out the site, or why there is none. A site whose frames are known but whose caller is not
 * has a rule of kind SF_RULE_NONE. */
bool sf_site_analyse(struct sf_site_analyser *analyser, uint64_t pc, bool interrupted,
                     struct sf_site *site, enum sf_end *failure);

/* If the code at pc loads sp from a field of the JavaThread, that field's offset; else 0. */
int32_t sf_sp_field_offset(struct sf_site_analyser *analyser, uint64_t pc);

#endif

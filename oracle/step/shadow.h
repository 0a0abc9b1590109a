/* The shadow stack: the frames that a thread was seen to enter, above those that were there before.
 */
#ifndef SF_ORACLE_STEP_SHADOW_H
#define SF_ORACLE_STEP_SHADOW_H

#include "oracle/judge/judge.h"
#include "oracle/step/cpu_state.h"

#define SF_SHADOW_MAX_FRAMES SF_MAX_SCOPES
#define SF_MAX_CLAIMS 65536 /* in one account of a stack */

enum sf_shadow_kind {
    SF_SHADOW_NATIVE,
    SF_SHADOW_STUB,
    SF_SHADOW_COMPILED,
    SF_SHADOW_INTERPRETED,
    SF_SHADOW_LOGICAL, /* a method and bci whose physical frame has not been found */
    SF_SHADOW_NO_CFI,  /* any number of native frames, which libunwind could not find */
    SF_SHADOW_UNKNOWN, /* any number of frames, until JVMTI has listed them */
};

struct sf_shadow_frame {
    enum sf_shadow_kind kind;
    uint64_t routine; /* where its blob, stub or codelet starts */
    /* Its sp at entry. In a frame that was not seen to begin, a lower bound
     * and `adopted` is set. */
    uint64_t entry_sp;
    bool adopted;
    bool lacks_callers; /* control has just returned to it, and logical frames may be beneath */
    uint64_t pc, sp;    /* of a caller, as its call left them; or 0 */
    uint64_t fp; /* of a native caller; or of an interpreted frame, once it has been linked */

    /* Compiled frames */
    const struct sf_code_event *event;
    const struct sf_code_record *record; /* of its last call or fault; NULL if there is none */
    bool at_record;                      /* in a handler, so `record` applies even on top */
    bool awaits_return;                  /* its sp was computed, and is yet to be seen */

    /* Java frames. A compiled one has its bcis in its record. */
    struct sf_code_scope scope;

    /* A logical frame that was found in a stack chunk. Unless it is inlined, it has a pc. */
    bool is_frozen;

    /* Interpreted frames */
    uint64_t method; /* its Method */
    uint64_t bytecodes, bytecodes_end;
    uint64_t saved_bcp; /* as it was when the frame last called */
    bool has_left;      /* a stub that is the rest of an interpreted frame, after its `leave` */
};

struct sf_claim_list {
    struct sf_claim items[SF_MAX_CLAIMS];
    size_t count;
};

struct sf_shadow {
    struct sf_shadow_frame frames[SF_SHADOW_MAX_FRAMES]; /* outermost first */
    size_t count;
    bool has_root;            /* the outermost frame is the thread's first */
    bool has_unknown;         /* there is at most one unknown frame */
    bool has_popped_frame;    /* for JVMTI's PopFrame, in the last step */
    uint64_t deoptimised_end; /* below this address, deoptimisation has since rebuilt its frames */
    struct sf_claim_list revealed; /* the frames that it has turned out to hold so far */
};

/* The frames between so many at the bottom and so many at the top. */
struct sf_shadow_span {
    size_t below, above;
};

/* Both empty the stack. Seeding then fills it with logical frames from JVMTI's trace. */
void sf_shadow_seed(struct sf_shadow *shadow, const struct sf_scopes *seed);
void sf_shadow_clear(struct sf_shadow *shadow);

/* A compiled frame that was not seen to begin, and now has this sp. */
struct sf_shadow_frame sf_shadow_adopted_frame(const struct sf_code_position *position,
                                               uint64_t sp);

/* NULL if the stack has fewer frames. */
struct sf_shadow_frame *sf_shadow_below_top(struct sf_shadow *shadow, size_t depth);

/* These four return false, and change nothing, if the stack would be too deep. */
bool sf_shadow_push(struct sf_shadow *shadow, const struct sf_shadow_frame *frame);
bool sf_shadow_push_unknown(struct sf_shadow *shadow);
bool sf_shadow_push_logical(struct sf_shadow *shadow, const struct sf_code_scope *scopes,
                            size_t count);
bool sf_shadow_replace(struct sf_shadow *shadow, struct sf_shadow_span span,
                       const struct sf_shadow_frame *innermost_first, size_t count);

/* The Java frames that one frame stands for while it is at `record`, innermost first. */
size_t sf_shadow_scopes(const struct sf_shadow_frame *frame, const struct sf_code_record *record,
                        const struct sf_code_scope **scopes);

/* Replaces the unknown frame with the logical frames that `trace`, of the whole stack as it is now,
 * shows in its place, which is `span`. False unless the known frames, of which one at least must be
 * above it, agree with the trace. */
bool sf_shadow_resolve(struct sf_shadow *shadow, const struct sf_scopes *trace,
                       struct sf_shadow_span *span);

/* Appends to `revealed` frames that have come out of the unknown one. False if there is no room. */
bool sf_shadow_reveal(struct sf_shadow *shadow, struct sf_shadow_span span);

/* How many Java frames are known above the unknown one. */
size_t sf_shadow_known_depth(const struct sf_shadow *shadow);

/* The truth at `now`. The unknown frame is a hole in both lists, and the only one in the Java
 * list. The account has no cause if it names every Java frame. False if it needs more than
 * `capacity` claims. */
bool sf_shadow_account(const struct sf_shadow *shadow, const struct sf_cpu_state *now,
                       struct sf_claim *claims, size_t capacity, struct sf_account *account);

#endif

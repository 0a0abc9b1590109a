/* The readings of a stack: what a walker could defend in place of its true top Java frames. They
 * change no verdict. They only tell a difference of position from a false or missing frame. */
#ifndef SF_ORACLE_JUDGE_READINGS_H
#define SF_ORACLE_JUDGE_READINGS_H

#include "oracle/judge/judge.h"

#define SF_MAX_READINGS 6
#define SF_MAX_READING_DEPTH 256

/* The two debug records (PcDescs) on either side of a pc. */
enum sf_record_side {
    SF_RECORD_AT_OR_BEFORE,
    SF_RECORD_AFTER,
};

/* Writes that record's inline chain, innermost first, and returns its depth. 0 if the pc is in no
 * compiled method, there is no such record, or it is deeper than SF_MAX_READING_DEPTH. */
typedef size_t sf_chain_reader(void *context, uint64_t pc, enum sf_record_side side,
                               struct sf_claim *chain);

/* The two youngest physical frames that run Java methods. */
struct sf_top_frames {
    struct sf_top_frame {
        const struct sf_claim *claim; /* NULL if the frame or its pc is unknown */
        uint32_t depth;               /* its Java frames, inlined ones included */
    } top, caller;
    bool is_at_edge; /* the top one is in its entry, prologue or epilogue */
    /* The interpreter runs above it with no frame: for an intrinsic, or as a method returns. */
    bool has_frameless_callee;
};

/* Leaves the flags false. */
struct sf_top_frames sf_top_frames_of(const struct sf_account *stack);

struct sf_readings {
    struct sf_account items[SF_MAX_READINGS];
    size_t count; /* at least 1 if the top frame is known */
    struct sf_claim before[SF_MAX_READING_DEPTH], after[SF_MAX_READING_DEPTH];
    struct sf_claim after_call[SF_MAX_READING_DEPTH], method_alone;
};

void sf_readings_init(struct sf_readings *readings, const struct sf_top_frames *frames,
                      sf_chain_reader *read_chain, void *context);

#endif

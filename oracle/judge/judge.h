/* The one judge, for packs and for live threads. It allocates nothing and takes no lock.
 *
 * A walker's result (the walk) and an oracle's (a truth) come in the same form: an account, which
 * lists one claim for each frame, and a hole where frames are unknown. The judge compares the Java
 * frames (HotSpot's vframes) and the physical frames (pc and sp) separately. */
#ifndef SF_ORACLE_JUDGE_JUDGE_H
#define SF_ORACLE_JUDGE_JUDGE_H

#include "corpus/snapshot.h"

/* Best first. */
enum sf_verdict {
    SF_VERDICT_EXACT,
    SF_VERDICT_UNJUDGED,
    SF_VERDICT_INCOMPLETE,
    SF_VERDICT_WRONG,
    SF_VERDICT_COUNT,
};

/* Worst first. A walk with several faults is of the worst one's kind. */
enum sf_wrong_kind {
    SF_WRONG_FALSE_FRAME,
    SF_WRONG_MISSING_FRAME,
    SF_WRONG_POSITION, /* only the top frame's bci, its debug record, or where it begins or ends */
    SF_WRONG_KIND_COUNT,
};

/* The verdicts and the kinds of wrong on one scale, best first. */
enum sf_rank {
    SF_RANK_EXACT = SF_VERDICT_EXACT,
    SF_RANK_UNJUDGED = SF_VERDICT_UNJUDGED,
    SF_RANK_INCOMPLETE = SF_VERDICT_INCOMPLETE,
    SF_RANK_POSITION,
    SF_RANK_MISSING_FRAME,
    SF_RANK_FALSE_FRAME,
    SF_RANK_COUNT,
};

/* A pack stores these as the flags of an answer's frame, so the numbers are part of its format.
 * An inlined frame is JAVA, a stub or C frame is PHYSICAL, and other Java frames are both. */
enum sf_claim_flag {
    SF_CLAIM_JAVA = 1 << 0,
    SF_CLAIM_PHYSICAL = 1 << 1,
    SF_CLAIM_HOLE = 1 << 2, /* not a frame: any number of JAVA or PHYSICAL frames, or none */
};
#define SF_CLAIM_BOTH (SF_CLAIM_JAVA | SF_CLAIM_PHYSICAL)

/* What an account says about one frame. Whatever is 0 or SF_NO_BCI is unknown, and is not
 * compared; but a walk that lacks a method or bci which the truth has is wrong. */
struct sf_claim {
    uint64_t method; /* any key that is equal for equal methods: a jmethodID, a name's hash */
    uint64_t pc;
    uint64_t sp;
    int32_t bci;
    int32_t line;
    uint32_t flags; /* enum sf_claim_flag */
};

#define SF_HOLE(kinds) ((struct sf_claim){.bci = SF_NO_BCI, .flags = SF_CLAIM_HOLE | (kinds)})

/* An account's `lists`, if it is no truth but a reading: Java frames that a walker could defend in
 * place of the true top ones. A walk that follows a reading is wrong in position only. */
#define SF_LISTS_READING (1U << 7)

/* One description of a stack, from the innermost frame to the root. If it stops short of the root,
 * it ends in a hole. */
struct sf_account {
    const struct sf_claim *claims;
    size_t count;
    uint32_t lists;        /* the frames it is about: SF_CLAIM_JAVA, SF_CLAIM_PHYSICAL or both */
    enum sf_source source; /* truths only */
    const char *cause;     /* why it has holes or lists nothing; or NULL */
    uint32_t replaces;     /* readings only: how many of the true Java frames */
};

struct sf_frame_counts {
    uint32_t walked;
    uint32_t compared; /* of those, the ones whose pc or sp met a value that some truth knows */
};

struct sf_judgement {
    enum sf_verdict verdict;
    const char *cause; /* empty if exact; static, or the `cause` of an account */
    /* If wrong: the truth that says so, and the first claims that differ (`count` if none). */
    const struct sf_account *truth;
    size_t truth_index;
    size_t walk_index;
    enum sf_wrong_kind kind;  /* if wrong */
    bool is_whole_java_stack; /* true or not, the walk has a Java frame and no hole */
    struct sf_frame_counts physical_frames;
};

/* A walk that disagrees with any truth is wrong, so first remove what a stronger source refutes.
 * Exact needs one truth that names every Java frame's method. Readings may be among `truths`. */
struct sf_judgement sf_judge(const struct sf_account *walk, const struct sf_account *truths,
                             size_t truth_count);

typedef uint64_t sf_method_key_fn(void *context, const struct sf_frame *frame);

struct sf_claim sf_claim_of_frame(const struct sf_frame *frame, sf_method_key_fn *key,
                                  void *context);

/* Converts a walk to an account. `claims` needs room for trace->count + 1; claims[i] is about
 * frames[i]. Native methods get no bci, a method's entry (-1) counts as bci 0, and lines are left
 * 0. */
struct sf_account sf_account_of_trace(const struct sf_trace *trace, sf_method_key_fn *key,
                                      void *context, struct sf_claim *claims);

/* The lists that a guest is held to: the physical one only if it gives a stub or C frame. */
uint32_t sf_lists_of_trace(const struct sf_trace *trace);

const char *sf_verdict_name(enum sf_verdict verdict);
const char *sf_wrong_kind_name(enum sf_wrong_kind kind);

enum sf_rank sf_rank_of(const struct sf_judgement *judgement);
enum sf_verdict sf_verdict_of_rank(enum sf_rank rank);
const char *sf_rank_name(enum sf_rank rank);

#endif

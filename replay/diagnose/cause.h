/* Why a JVM crashed, and in which frame: the same for a core, a log and a pack of either. */
#ifndef SF_REPLAY_DIAGNOSE_CAUSE_H
#define SF_REPLAY_DIAGNOSE_CAUSE_H

#include "replay/read/input/input.h"

enum sf_cause_kind {
    SF_CAUSE_UNKNOWN,
    SF_CAUSE_SENT_SIGNAL,

    SF_CAUSE_NULL_POINTER,
    SF_CAUSE_STACK_OVERFLOW,
    SF_CAUSE_MAPPED_FILE,
    SF_CAUSE_MISALIGNED,
    SF_CAUSE_BAD_ACCESS, /* one bug may give any region, so the crash alone says which */
    SF_CAUSE_BAD_CALL,   /* or jump */
    SF_CAUSE_BAD_RETURN,
    SF_CAUSE_ILLEGAL_INSTRUCTION,
    SF_CAUSE_ARITHMETIC,
    SF_CAUSE_TRAP,

    SF_CAUSE_JVM_ERROR,
    SF_CAUSE_JAVA_OUT_OF_MEMORY,
    SF_CAUSE_NATIVE_OUT_OF_MEMORY,
    SF_CAUSE_JNI_FATAL_ERROR,
    SF_CAUSE_UNCAUGHT_EXCEPTION,
    SF_CAUSE_LIBC_ABORT,
    SF_CAUSE_ABORT,
};

struct sf_cause {
    enum sf_cause_kind kind;
    char *sentence;        /* raw, like the strings of the crash that it quotes */
    struct sf_stack stack; /* of the crashed thread; empty if there is none */

    /* Indexes into `stack`, which are its count where there is no such frame. */
    size_t first_own_frame; /* those above it only handle or report the error */
    size_t frame;           /* the faulting one: the same, or the caller of a bad address */
};

/* The input must have a crash. Changes its current thread. Call sf_cause_deinit() either way. False
 * if memory ran out. */
bool sf_cause_init(struct sf_cause *cause, struct sf_input *input);
void sf_cause_deinit(struct sf_cause *cause);

/* NULL if no frame is at fault, or it is not known. */
const struct sf_stack_frame *sf_cause_frame(const struct sf_cause *cause);

/* "null_pointer", as in the JSON. */
const char *sf_cause_kind_name(enum sf_cause_kind kind);

#endif

/* The evidence of a crash, which is the same for every kind of input. A reader fills in what its
 * input states, and sf_crash_examine() adds what follows from the code and the memory map. Strings
 * are NULL where unknown. */
#ifndef SF_REPLAY_READ_INPUT_CRASH_H
#define SF_REPLAY_READ_INPUT_CRASH_H

#include "walker/api/base.h"

struct sf_crash_line {
    uint64_t address;
    char text[96];
};

#define SF_CRASH_CONTEXT 16
#define SF_NULL_PAGE_SIZE 0x1000

/* What the thread was doing with the address. */
enum sf_access {
    SF_ACCESS_UNKNOWN,
    SF_ACCESS_READ,
    SF_ACCESS_WRITE,
    SF_ACCESS_CALL,
    SF_ACCESS_JUMP,
    SF_ACCESS_RETURN,
    SF_ACCESS_EXECUTE, /* it arrived there in one of those three ways */
};

/* What lies at the address. */
enum sf_region {
    SF_REGION_UNKNOWN,
    SF_REGION_NULL_PAGE,
    SF_REGION_NON_CANONICAL,
    SF_REGION_UNMAPPED,
    SF_REGION_STACK_GUARD, /* just beyond the end of the stack that the thread was using up */
    SF_REGION_NO_ACCESS,
    SF_REGION_READ_ONLY,
    SF_REGION_WRITABLE,
    SF_REGION_CODE,
};

/* Who gave up, and left a reason. */
enum sf_abort {
    SF_ABORT_NONE,
    SF_ABORT_JVM_ERROR,
    SF_ABORT_JAVA_OUT_OF_MEMORY,
    SF_ABORT_NATIVE_OUT_OF_MEMORY,
    SF_ABORT_LIBC,
    SF_ABORT_EXCEPTION,
};

struct sf_operand {
    char text[48];      /* "[rdi + 0x18]" or "rax"; "" if unknown */
    uint32_t registers; /* a bit for each that it names */
};

struct sf_crash {
    const char *signal;  /* "SIGSEGV", "EXCEPTION_ACCESS_VIOLATION" */
    const char *code;    /* "SEGV_MAPERR" */
    const char *message; /* of the JVM, the C library or the exception */
    enum sf_abort abort;
    const char *exception; /* the type of an uncaught C++ exception */
    const char *compiling; /* "java.lang.String.hashCode", if it is a compiler thread */

    bool is_sent; /* the signal comes from kill() or the like, and no thread is at fault */
    bool has_sender;
    uint64_t sender_pid, sender_uid;

    bool has_pc;
    uint64_t pc;
    const char *place;                              /* sf_place_name() of the pc */
    struct sf_crash_line context[SF_CRASH_CONTEXT]; /* the code around pc, in order */
    size_t context_count;
    const struct sf_arch_info *arch; /* or NULL, and then no register is known */
    struct sf_registers registers;   /* at pc */

    bool is_protection_fault; /* x86's general protection fault, which reports no address */
    bool has_address;
    uint64_t address; /* the one that could not be accessed */
    enum sf_access access;
    struct sf_operand operand; /* which made the address, or is the divisor */
    enum sf_region region;
    const char *file; /* that is mapped at the address */
    uint64_t file_offset;
};

/* Whether the signal has this name, or its code has. */
bool sf_crash_is(const struct sf_crash *crash, const char *name);

/* A fault of a load, a store or a fetch. */
bool sf_crash_is_memory_fault(const struct sf_crash *crash);

static inline bool sf_access_is_transfer(enum sf_access access)
{
    return access >= SF_ACCESS_CALL;
}

/* Notes the process that sent the signal. A thread that raises one itself is still at fault. */
void sf_crash_set_sender(struct sf_crash *crash, uint64_t pid, uint64_t uid, uint64_t own_pid);

/* Which kind of error HotSpot reports with this message. */
enum sf_abort sf_abort_of_jvm_message(const char *message);

/* The text of the instruction at the pc, or NULL. */
const char *sf_crash_instruction(const struct sf_crash *crash);

/* Drops what may be a path or the application's data. */
void sf_crash_scrub(struct sf_crash *crash);

#endif

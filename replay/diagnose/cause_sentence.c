#include "replay/diagnose/cause_sentence.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const titles[] = {
    [SF_CAUSE_UNKNOWN] = "not known",
    [SF_CAUSE_SENT_SIGNAL] = "a signal that was sent",
    [SF_CAUSE_NULL_POINTER] = "a null pointer",
    [SF_CAUSE_STACK_OVERFLOW] = "a stack overflow",
    [SF_CAUSE_MAPPED_FILE] = "a mapped file that could not supply a page",
    [SF_CAUSE_MISALIGNED] = "a misaligned address",
    [SF_CAUSE_BAD_ACCESS] = "a bad memory access",
    [SF_CAUSE_BAD_CALL] = "a call or jump through a bad value",
    [SF_CAUSE_BAD_RETURN] = "an overwritten return address",
    [SF_CAUSE_ILLEGAL_INSTRUCTION] = "an illegal instruction",
    [SF_CAUSE_ARITHMETIC] = "an arithmetic error",
    [SF_CAUSE_TRAP] = "a breakpoint or trap",
    [SF_CAUSE_JVM_ERROR] = "an error that the JVM detected",
    [SF_CAUSE_JAVA_OUT_OF_MEMORY] = "an OutOfMemoryError, on which the JVM was told to crash",
    [SF_CAUSE_NATIVE_OUT_OF_MEMORY] = "a lack of native memory",
    [SF_CAUSE_JNI_FATAL_ERROR] = "a JNI FatalError, whose message is in the JVM's standard output",
    [SF_CAUSE_UNCAUGHT_EXCEPTION] = "an uncaught C++ exception",
    [SF_CAUSE_LIBC_ABORT] = "a failed check in the C library",
    [SF_CAUSE_ABORT] = "the process gave itself the signal, as abort() does",
};

static void print_registers(FILE *out, const struct sf_crash *crash)
{
    const char *separator = " with";
    for (unsigned i = 0; crash->arch && i < crash->arch->register_count; i++) {
        if (!(crash->operand.registers >> i & 1) || !sf_register_known(&crash->registers, i))
            continue;
        fprintf(out, "%s %s = 0x%" PRIx64, separator, crash->arch->register_names[i],
                crash->registers.value[i]);
        separator = " and";
    }
}

static void print_region(FILE *out, enum sf_cause_kind kind, const struct sf_crash *crash)
{
    static const char *const regions[] = {
        [SF_REGION_NULL_PAGE] = "is in the null page",
        [SF_REGION_NON_CANONICAL] = "is non-canonical, so it is data and no pointer",
        [SF_REGION_UNMAPPED] = "is unmapped: freed, or never allocated",
        [SF_REGION_STACK_GUARD] = "is past the end of the thread's stack, at its guard",
        [SF_REGION_NO_ACCESS] = "is in reserved or protected memory",
        [SF_REGION_READ_ONLY] = "is in read-only data",
        [SF_REGION_WRITABLE] = "is in writable memory",
        [SF_REGION_CODE] = "is in code",
    };
    bool says_region = crash->region != SF_REGION_UNKNOWN && kind != SF_CAUSE_MAPPED_FILE;
    if (says_region)
        fprintf(out, ". That address %s", regions[crash->region]);
    if (crash->file)
        fprintf(out, "%s at offset 0x%" PRIx64 " of the mapped file %s",
                says_region ? "," : ". That is", crash->file_offset, crash->file);
    if (kind == SF_CAUSE_MAPPED_FILE)
        fputs(". The file was truncated, so that this is past its end, or its disk is full or has "
              "failed",
              out);
}

static void print_access(FILE *out, enum sf_cause_kind kind, const struct sf_crash *crash)
{
    static const char *const verbs[] = {
        [SF_ACCESS_UNKNOWN] = "accessed", [SF_ACCESS_READ] = "read",
        [SF_ACCESS_WRITE] = "wrote to",   [SF_ACCESS_CALL] = "called",
        [SF_ACCESS_JUMP] = "jumped to",   [SF_ACCESS_RETURN] = "returned to",
        [SF_ACCESS_EXECUTE] = "went to",
    };
    if (crash->is_protection_fault)
        fputs(" (a general protection fault)", out);
    if (!crash->has_address && !crash->operand.text[0])
        return;
    fprintf(out, ". The thread %s ", verbs[crash->access]);
    if (crash->has_address)
        fprintf(out, "0x%" PRIx64, crash->address);
    else
        fputs("an address", out);
    if (crash->operand.text[0])
        fprintf(out, " through %s", crash->operand.text);
    print_registers(out, crash);
    print_region(out, kind, crash);
}

static void print_sender(FILE *out, const struct sf_crash *crash, uint64_t own_pid)
{
    if (crash->has_sender && crash->sender_pid == 0)
        fputs(" by a process outside this one's namespace", out);
    else if (crash->has_sender)
        fprintf(out, " by process %" PRIu64 "%s", crash->sender_pid,
                crash->sender_pid == own_pid ? ", which is the JVM itself" : "");
    if (crash->has_sender)
        fprintf(out, " (uid %" PRIu64 ")", crash->sender_uid);
    fputs(". No thread is at fault", out);
}

static void print_instruction(FILE *out, const struct sf_crash *crash)
{
    if (sf_crash_is(crash, "FPE_INTDIV"))
        fputs(", an integer division by zero or with overflow", out);
    if (sf_crash_instruction(crash))
        fprintf(out, ": %s", sf_crash_instruction(crash));
    print_registers(out, crash);
}

char *sf_cause_sentence(enum sf_cause_kind kind, const struct sf_crash *crash, uint64_t own_pid)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    fputs(titles[kind], out);
    if (crash->exception)
        fprintf(out, ", %s", crash->exception);
    if (kind == SF_CAUSE_SENT_SIGNAL)
        print_sender(out, crash, own_pid);
    else if (sf_crash_is_memory_fault(crash))
        print_access(out, kind, crash);
    else if (kind >= SF_CAUSE_ILLEGAL_INSTRUCTION && kind <= SF_CAUSE_TRAP)
        print_instruction(out, crash);
    if (crash->message)
        fprintf(out, "%s %s", kind >= SF_CAUSE_JVM_ERROR ? ":" : ".", crash->message);
    if (fclose(out) == 0)
        return text;
    free(text);
    return NULL;
}

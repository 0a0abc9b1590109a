#include "replay/read/input/crash.h"

#include <string.h>

bool sf_crash_is(const struct sf_crash *crash, const char *name)
{
    return (crash->signal && strcmp(crash->signal, name) == 0) ||
           (crash->code && strcmp(crash->code, name) == 0);
}

bool sf_crash_is_memory_fault(const struct sf_crash *crash)
{
    return !crash->is_sent && !sf_crash_is(crash, "SI_TKILL") &&
           (sf_crash_is(crash, "SIGSEGV") || sf_crash_is(crash, "SIGBUS") ||
            sf_crash_is(crash, "EXCEPTION_ACCESS_VIOLATION") ||
            sf_crash_is(crash, "EXCEPTION_IN_PAGE_ERROR"));
}

void sf_crash_set_sender(struct sf_crash *crash, uint64_t pid, uint64_t uid, uint64_t own_pid)
{
    crash->is_sent = !sf_crash_is(crash, "SI_TKILL") || (own_pid && pid != own_pid);
    crash->has_sender = crash->is_sent;
    crash->sender_pid = pid;
    crash->sender_uid = uid;
}

enum sf_abort sf_abort_of_jvm_message(const char *message)
{
    if (strstr(message, "OutOfMemory encountered"))
        return SF_ABORT_JAVA_OUT_OF_MEMORY;
    return strstr(message, "Out of Memory Error") || strstr(message, "insufficient memory")
               ? SF_ABORT_NATIVE_OUT_OF_MEMORY
               : SF_ABORT_JVM_ERROR;
}

const char *sf_crash_instruction(const struct sf_crash *crash)
{
    for (size_t i = 0; i < crash->context_count; i++) {
        if (crash->context[i].address == crash->pc)
            return crash->context[i].text;
    }
    return NULL;
}

void sf_crash_scrub(struct sf_crash *crash)
{
    crash->message = NULL;
    const char *slash = crash->file ? strrchr(crash->file, '/') : NULL;
    if (slash)
        crash->file = slash + 1;
    /* Such a word is no address, but data that was taken for one. */
    if (crash->region == SF_REGION_NON_CANONICAL) {
        crash->has_address = false;
        crash->address = 0;
    }
    crash->registers.known &= crash->has_address ? crash->operand.registers : 0;
}

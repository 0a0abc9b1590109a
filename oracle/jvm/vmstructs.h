/* The layout of the JVM in this process, read from its VMStructs tables. The oracles keep their
 * own reader, so that a mistake in the walker's is not also a mistake in the truth. */
#ifndef SF_ORACLE_JVM_VMSTRUCTS_H
#define SF_ORACLE_JVM_VMSTRUCTS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* These search the tables, so call them once, outside signal handlers. */
int64_t sf_jvm_offset(const char *type, const char *field);  /* -1 if it is not exported */
uint64_t sf_jvm_static(const char *type, const char *field); /* its address, or 0 */
int64_t sf_jvm_size(const char *type);                       /* -1 if it is not exported */
uint64_t sf_jvm_flag(const char *name);                      /* the address of its value, or 0 */

/* Unchecked reads, for addresses that are known to be valid in the running JVM. */
static inline const void *sf_own_pointer(uint64_t address)
{
    return (const void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

static inline uint64_t sf_own_word(uint64_t base, int64_t offset)
{
    uint64_t word;
    memcpy(&word, sf_own_pointer(base + (uint64_t)offset), sizeof word);
    return word;
}

static inline int32_t sf_own_int(uint64_t base, int64_t offset)
{
    int32_t value;
    memcpy(&value, sf_own_pointer(base + (uint64_t)offset), sizeof value);
    return value;
}

static inline uint8_t sf_own_byte(uint64_t base, int64_t offset)
{
    return *(const uint8_t *)sf_own_pointer(base + (uint64_t)offset);
}

#endif

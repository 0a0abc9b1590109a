/* Loads from the process's own memory, compiled in place of a call to the view. Each is listed with
 * where to resume if it faults, for the handler that the view of own memory installs. */
#ifndef SF_CORE_DIRECT_LOAD_H
#define SF_CORE_DIRECT_LOAD_H

#include "core/support/hints.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The `context` by which a struct sf_memory allows them. */
#define SF_DIRECT_LOADS ((void *)1)

/* In the section sf_direct_loads. Each member is an offset from itself. */
struct sf_direct_load {
    int32_t load;
    int32_t resume;
};

#define SF_LISTED_LOAD(load, give_up)                                                              \
    __asm__ volatile("1: " load "\n2:\n"                                                           \
                     ".pushsection .text.unlikely.sf_direct_loads, \"ax\"\n"                       \
                     "3: " give_up "\n"                                                            \
                     ".popsection\n"                                                               \
                     ".pushsection sf_direct_loads, \"aR\"\n"                                      \
                     ".balign 4\n.long 1b - ., 3b - .\n"                                           \
                     ".popsection"                                                                 \
                     : "=r"(value), "+r"(is_loaded)                                                \
                     : "r"(address))

#ifdef __aarch64__
#define SF_LOAD(x86_64, aarch64) SF_LISTED_LOAD(aarch64 ", [%2]", "mov %w1, #0\nb 2b")
#else
#define SF_LOAD(x86_64, aarch64) SF_LISTED_LOAD(x86_64, "xor %k1, %k1\njmp 2b")
#endif

/* `size` is 1, 2, 4 or 8. */
SF_INLINE bool sf_direct_load(uint64_t address, void *out, size_t size)
{
    uint64_t value;
    uint32_t is_loaded = 1;
    if (size == sizeof(uint64_t))
        SF_LOAD("mov (%2), %0", "ldr %0");
    else if (size == sizeof(uint32_t))
        SF_LOAD("mov (%2), %k0", "ldr %w0");
    else if (size == sizeof(uint16_t))
        SF_LOAD("movzwl (%2), %k0", "ldrh %w0");
    else
        SF_LOAD("movzbl (%2), %k0", "ldrb %w0");
    if (__builtin_expect(!is_loaded, false))
        return false;
    memcpy(out, &value, size);
    return true;
}

#endif

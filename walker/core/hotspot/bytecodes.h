/* What the compiled code of a bytecode may call. */
#ifndef SF_CORE_BYTECODES_H
#define SF_CORE_BYTECODES_H

#include "walker/core/base/array.h"

#include <stdint.h>

enum sf_callees {
    SF_CALLS_NOTHING,
    SF_CALLS_RUNTIME, /* a stub or the VM: to allocate, lock, throw, or for a collector's barrier */
    SF_CALLS_ANYTHING, /* an invoke, or a bytecode that may stand for one */
};

/* The opcodes are those of JVMS 6.5, then the ones that HotSpot rewrites to (bytecodes.hpp). The
 * latter moved by one in JDK 8u92, so their ranges hold only what is true either way. */
static inline enum sf_callees sf_callees_of(uint8_t opcode)
{
    static const struct {
        uint8_t last;
        uint8_t callees;
    } ranges[] = {
        {17, SF_CALLS_NOTHING},   /* constants */
        {20, SF_CALLS_RUNTIME},   /* ldc */
        {49, SF_CALLS_NOTHING},   /* loads */
        {50, SF_CALLS_RUNTIME},   /* aaload */
        {82, SF_CALLS_NOTHING},   /* loads and stores */
        {83, SF_CALLS_RUNTIME},   /* aastore */
        {113, SF_CALLS_NOTHING},  /* stores, the operand stack, arithmetic */
        {115, SF_CALLS_RUNTIME},  /* frem, drem */
        {138, SF_CALLS_NOTHING},  /* arithmetic, conversions of integers */
        {143, SF_CALLS_RUNTIME},  /* f2i to d2l */
        {171, SF_CALLS_NOTHING},  /* conversions, comparisons, branches, switches */
        {181, SF_CALLS_RUNTIME},  /* returns, fields */
        {186, SF_CALLS_ANYTHING}, /* invokes */
        {197, SF_CALLS_RUNTIME},  /* allocation, athrow, casts, monitors */
        {201, SF_CALLS_NOTHING},  /* branches */
        {202, SF_CALLS_ANYTHING}, /* breakpoint */
        {219, SF_CALLS_RUNTIME},  /* fast fields */
        {225, SF_CALLS_NOTHING},  /* fast loads of locals */
    };
    for (size_t i = 0; i < SF_COUNT_OF(ranges); i++)
        if (opcode <= ranges[i].last)
            return (enum sf_callees)ranges[i].callees;
    return SF_CALLS_ANYTHING;
}

#endif

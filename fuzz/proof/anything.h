/* Values that stand for every input at once, in the eyes of Frama-C's Eva. */
#ifndef SF_FUZZ_PROOF_ANYTHING_H
#define SF_FUZZ_PROOF_ANYTHING_H

#include "walker/core/base/memory.h"

#include <__fc_builtin.h>

static volatile uint64_t anything;
static struct sf_range allowed = {0, UINT64_MAX};

/* Any read may fail or give any bytes, whatever an earlier read of that address gave. */
static bool read_anything(void *context, uint64_t address, void *out, size_t size)
{
    //@ assert writable: \valid((char *)out + (0 .. size - 1));
    //@ assert in_bounds: allowed.start <= address && address + size <= allowed.end;
    if (anything)
        return false;
    Frama_C_make_unknown(out, size);
    return true;
}

static const struct sf_memory view = {read_anything, NULL};

/* Eva tracks no relation between two variables, so it takes each length by itself. */
static size_t each_length_to(int longest)
{
    int length = Frama_C_interval(0, longest);
    Frama_C_builtin_split(length, longest + 1);
    return (size_t)length;
}

#endif

/* What a fuzz target offers to its engine: libFuzzer, AFL++, or driver.c. */
#ifndef SF_FUZZ_ENGINE_TARGET_H
#define SF_FUZZ_ENGINE_TARGET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Returns 0, or -1 for an input that could test nothing. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Optional. Returns the new size. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

/* The engine's own mutator, for a custom one to fall back on. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

/* Aborts if the property does not hold, so that the engine reports it like a crash. */
static inline void sf_require(bool holds, const char *property)
{
    if (holds)
        return;
    fprintf(stderr, "broken property: %s\n", property);
    abort();
}

#endif

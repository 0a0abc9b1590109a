/* The JVM's own table of flags, as -XX:+PrintFlagsFinal prints it. */
#ifndef SF_REPLAY_VALIDATE_VM_FLAGS_H
#define SF_REPLAY_VALIDATE_VM_FLAGS_H

#include "walker/api/base.h"

struct sf_vm_flag {
    char type[16], name[96], value[32];
    char kind[64]; /* "C2 diagnostic" */
};

/* Zero-initialise one to start, and free its items. */
struct sf_vm_flags {
    SF_ARRAY(struct sf_vm_flag) all;
};

/* Passes over the lines that it does not understand. False if memory ran out. */
bool sf_vm_flags_parse(struct sf_vm_flags *flags, const char *text);

/* Its value, or NULL if this JVM has no such flag. */
const char *sf_vm_flag_value(const struct sf_vm_flags *flags, const char *name);

/* Writes a few flags that bear on generated code or on layouts, each with another value than it
 * has, as words. The same table and seed give the same words. */
void sf_draw_vm_flags(const struct sf_vm_flags *flags, uint64_t seed, char *words, size_t size);

#endif

/* Evidence from class files: whether the bytecode at a bci can call a given method. */
#ifndef SF_PROBE_CALLS_H
#define SF_PROBE_CALLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct sf_probe_method;

/* The selector that each entry of a constant pool calls. */
struct sf_call_table;

/* Equal for methods that may override each other. */
uint64_t sf_selector(const char *name, size_t name_size, const char *signature,
                     size_t signature_size);

/* Takes a constant pool in class-file format. NULL if it is malformed or memory ran out. The
 * caller frees the result with free(). */
struct sf_call_table *sf_call_table_create(const uint8_t *pool, size_t size, size_t entry_count);

/* False only if `callee` cannot be the next Java frame above `caller` at `bci`. Safe in a signal
 * handler. */
bool sf_can_call(const struct sf_probe_method *caller, int32_t bci,
                 const struct sf_probe_method *callee);

#endif

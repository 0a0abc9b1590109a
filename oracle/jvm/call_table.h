/* Which method each Methodref in a class's constant pool names. */
#ifndef SF_ORACLE_JVM_CALL_TABLE_H
#define SF_ORACLE_JVM_CALL_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SF_ANY_SELECTOR 0

/* The selector that each entry of a constant pool calls. */
struct sf_call_table;

/* A hash of a name and signature, so it is equal for methods that may override each other. */
uint64_t sf_selector(const char *name, size_t name_size, const char *signature,
                     size_t signature_size);

/* Takes a constant pool in class-file format. NULL if it is malformed or memory ran out. The
 * caller frees the result with free(). */
struct sf_call_table *sf_call_table_create(const uint8_t *pool, size_t size, size_t entry_count);

/* SF_ANY_SELECTOR if the entry may lead to any method, or `table` is NULL. */
uint64_t sf_call_table_selector(const struct sf_call_table *table, size_t index);

#endif

/* Mach-O images. Their addresses count from the header.
 *
 * A process has thousands of them in the shared cache, so nothing past the load commands is read
 * until a table is wanted. */
#ifndef SF_IMAGE_MACHO_MACHO_H
#define SF_IMAGE_MACHO_MACHO_H

#include "walker/image/macho_format.h"
#include "walker/image/tables.h"

struct sf_macho_part {
    uint64_t address, size;
};

struct sf_macho {
    struct sf_memory memory; /* a target's, or a view of the file as it would be loaded at 0 */
    uint64_t header;         /* its address in `memory` */
    uint64_t linked_address; /* the header's, in the symbol table */
    bool in_shared_cache;
    bool is_system; /* that, or the dynamic loader */
    bool has_uuid;
    unsigned char uuid[SF_UUID_SIZE];
    struct sf_macho_part text, compact_unwind, dwarf_unwind, symbols, names, function_starts;
};

/* Signal-safe. Lists the image's segments from the header at `address`, and leaves
 * image->macho->memory to the caller. Returns what is wrong with it, or NULL. */
const char *sf_macho_load(struct sf_image *image, const struct sf_memory *memory, uint64_t address);

/* By an address in the image. */
bool sf_macho_read(const struct sf_macho *macho, uint64_t address, void *out, size_t size);

/* Sets *bytes to a copy, to be freed, or to NULL if the part is absent. False if memory ran out. */
bool sf_macho_copy(const struct sf_macho *macho, struct sf_macho_part part, unsigned char **bytes);

enum sf_match sf_macho_match(const struct sf_macho *macho, const struct sf_memory *memory,
                             uint64_t address);

/* As the functions of tables.h. A function that has no symbol has the name "". */
bool sf_macho_functions(const struct sf_macho *macho, const struct sf_wanted *wanted,
                        struct sf_symbol_table *table);
bool sf_macho_variables(const struct sf_image *image, struct sf_symbol_table *table);

#endif

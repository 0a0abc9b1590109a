/* Makes the tables of a struct sf_module. Each function here returns false only
 * if memory ran out: what a damaged image does not yield is left out. */
#ifndef SF_IMAGE_TABLES_H
#define SF_IMAGE_TABLES_H

#include "walker/core/base/array.h"
#include "walker/core/base/modules.h"
#include "walker/image/image.h"

/* Which functions to list: those that contain or end at one of the sorted addresses. */
struct sf_wanted {
    bool everything;
    uint64_t base;
    const uint64_t *addresses;
    size_t count;
};

/* `start` and `end` are addresses in the file. */
bool sf_wanted_includes(const struct sf_wanted *wanted, uint64_t start, uint64_t end);

/* Zero-initialise to start. Names point into the image or into `made_names`. */
struct sf_symbol_table {
    SF_ARRAY(struct sf_symbol) symbols;
    SF_ARRAY(char *) made_names;
};

void sf_symbol_table_deinit(struct sf_symbol_table *table);

/* Appends a symbol whose name is a copy of `name` and `suffix`. */
bool sf_symbol_table_add_copy(struct sf_symbol_table *table, uint64_t start, uint64_t size,
                              const char *name, const char *suffix);

/* Copies all names into the table, so that it can outlive the image. */
bool sf_symbol_table_own_names(struct sf_symbol_table *table);

bool sf_is_jvm_variable(const char *name);

bool sf_image_functions(const struct sf_image *image, const struct sf_wanted *wanted,
                        struct sf_symbol_table *table);
bool sf_image_variables(const struct sf_image *image, struct sf_symbol_table *table);

/* The file address of an ELF image's variable, exported or not; or 0. Searches all symbols. */
uint64_t sf_image_find_variable(const struct sf_image *image, const char *name);

/* The same for a function that it exports. */
uint64_t sf_image_find_export(const struct sf_image *image, const char *name);

/* Zero-initialise to start. */
struct sf_unwind_table {
    SF_ARRAY(struct sf_unwind_row) rows;
    SF_ARRAY(struct sf_rule) rules;
};

void sf_unwind_table_deinit(struct sf_unwind_table *table);

/* Adds a row, unless it overlaps one that is there or has no rule. Quick for rows in order that
 * have few rules between them. */
bool sf_unwind_add(struct sf_unwind_table *table, uint64_t start, uint64_t end,
                   const struct sf_rule *rule);

#endif

#include "walker/core/hotspot/vmstructs.h"

#include "walker/core/base/error.h"
#include "walker/core/base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_ENTRIES = 16384,
    MAX_NAME = 256,
};

enum column {
    NAME,
    MEMBER,
    TYPE,
    VALUE,
    ADDRESS,
    IS_STATIC,
    IS_UNSIGNED,
    COLUMN_COUNT,
};

/* A table's own layout is exported too, in variables called <entry><column>Offset. */
struct table_shape {
    const char *table;
    const char *entry;
    const char *columns[COLUMN_COUNT];
    bool has_int_values;
};

static const struct table_shape field_shape = {
    .table = "gHotSpotVMStructs",
    .entry = "gHotSpotVMStructEntry",
    .columns = {[NAME] = "TypeName",
                [MEMBER] = "FieldName",
                [TYPE] = "TypeString",
                [VALUE] = "Offset",
                [ADDRESS] = "Address",
                [IS_STATIC] = "IsStatic"},
};
static const struct table_shape type_shape = {
    .table = "gHotSpotVMTypes",
    .entry = "gHotSpotVMTypeEntry",
    .columns = {[NAME] = "TypeName", [VALUE] = "Size", [IS_UNSIGNED] = "IsUnsigned"},
};
static const struct table_shape int_shape = {
    .table = "gHotSpotVMIntConstants",
    .entry = "gHotSpotVMIntConstantEntry",
    .columns = {[NAME] = "Name", [VALUE] = "Value"},
    .has_int_values = true,
};
static const struct table_shape long_shape = {
    .table = "gHotSpotVMLongConstants",
    .entry = "gHotSpotVMLongConstantEntry",
    .columns = {[NAME] = "Name", [VALUE] = "Value"},
};

struct table_reader {
    const struct sf_memory *memory;
    const struct sf_module *jvm;
    const struct table_shape *shape;
    uint64_t offsets[COLUMN_COUNT];
    struct sf_error *error;
};

static uint64_t hash_name(const char *name)
{
    uint64_t hash = 0;
    for (; *name; name++)
        hash = sf_hash_word(hash + (unsigned char)*name);
    return hash;
}

const struct sf_vm_entry *sf_vm_table_find(const struct sf_vm_table *table, const char *name)
{
    const uint64_t *index = sf_map_find(&table->by_name, hash_name(name));
    if (!index || strcmp(table->entries.items[*index].name, name) != 0)
        return NULL;
    return &table->entries.items[*index];
}

static bool read_variable(const struct table_reader *reader, const char *prefix, const char *middle,
                          const char *suffix, uint64_t *value)
{
    char name[MAX_NAME];
    (void)snprintf(name, sizeof name, "%s%s%s", prefix, middle, suffix);
    uint64_t address = sf_module_variable(reader->jvm, name);
    if (!address || !sf_read_word(reader->memory, address, value))
        return sf_fail(reader->error, "cannot read the JVM's %s", name);
    return true;
}

/* An absent column and a null pointer both give an empty string. */
static bool read_text(const struct table_reader *reader, uint64_t row, enum column column,
                      char text[MAX_NAME])
{
    uint64_t address = 0;
    text[0] = '\0';
    if (reader->shape->columns[column] &&
        !sf_read_word(reader->memory, row + reader->offsets[column], &address))
        return false;
    return address == 0 || sf_read_string(reader->memory, address, text, MAX_NAME);
}

static bool read_flag(const struct table_reader *reader, uint64_t row, enum column column,
                      bool *flag)
{
    int32_t value = 0;
    if (reader->shape->columns[column] &&
        !sf_read_i32(reader->memory, row + reader->offsets[column], &value))
        return false;
    *flag = value != 0;
    return true;
}

static bool read_numbers(const struct table_reader *reader, uint64_t row, struct sf_vm_entry *entry)
{
    if (!read_flag(reader, row, IS_STATIC, &entry->is_static) ||
        !read_flag(reader, row, IS_UNSIGNED, &entry->is_unsigned))
        return false;
    uint64_t address = row + reader->offsets[entry->is_static ? ADDRESS : VALUE];
    if (!reader->shape->has_int_values)
        return sf_read_word(reader->memory, address, &entry->value);
    int32_t value;
    if (!sf_read_i32(reader->memory, address, &value))
        return false;
    entry->value = (uint64_t)(int64_t)value;
    return true;
}

static bool add_entry(struct sf_vm_table *table, struct sf_vm_entry entry, const char *name,
                      const char *member, const char *type)
{
    /* One allocation holds both strings. */
    size_t name_size = strlen(name) + strlen("::") + strlen(member) + 1;
    size_t type_size = strlen(type) + 1;
    entry.name = malloc(name_size + type_size);
    if (!entry.name)
        return false;
    (void)snprintf(entry.name, name_size, "%s%s%s", name, member[0] ? "::" : "", member);
    if (type[0])
        entry.type = memcpy(entry.name + name_size, type, type_size);
    if (!sf_array_push(&table->entries, entry)) {
        free(entry.name);
        return false;
    }
    return sf_map_put(&table->by_name, hash_name(entry.name), table->entries.count - 1);
}

static bool read_table(struct table_reader *reader, const struct table_shape *shape,
                       struct sf_vm_table *table)
{
    reader->shape = shape;
    uint64_t row = 0;
    uint64_t stride = 0;
    if (!read_variable(reader, shape->table, "", "", &row) ||
        !read_variable(reader, shape->entry, "ArrayStride", "", &stride))
        return false;
    for (unsigned column = 0; column < COLUMN_COUNT; column++)
        if (shape->columns[column] && !read_variable(reader, shape->entry, shape->columns[column],
                                                     "Offset", &reader->offsets[column]))
            return false;

    for (unsigned i = 0; i < MAX_ENTRIES; i++, row += stride) {
        char name[MAX_NAME];
        char member[MAX_NAME];
        char type[MAX_NAME];
        struct sf_vm_entry entry = {0};
        if (!read_text(reader, row, NAME, name) || !read_text(reader, row, MEMBER, member) ||
            !read_text(reader, row, TYPE, type) || !read_numbers(reader, row, &entry))
            return sf_fail(reader->error, "cannot read entry %u of the JVM's %s", i, shape->table);
        if (!name[0])
            return true;
        if (!add_entry(table, entry, name, member, type))
            return sf_fail_no_memory(reader->error);
    }
    return sf_fail(reader->error, "the JVM's %s has over %d entries", shape->table, MAX_ENTRIES);
}

bool sf_vmstructs_init(struct sf_vmstructs *tables, const struct sf_memory *memory,
                       const struct sf_module *jvm, struct sf_error *error)
{
    *tables = (struct sf_vmstructs){0};
    struct table_reader reader = {.memory = memory, .jvm = jvm, .error = error};
    if (read_table(&reader, &field_shape, &tables->fields) &&
        read_table(&reader, &type_shape, &tables->types) &&
        read_table(&reader, &int_shape, &tables->constants) &&
        read_table(&reader, &long_shape, &tables->constants))
        return true;
    sf_vmstructs_deinit(tables);
    return false;
}

static void table_deinit(struct sf_vm_table *table)
{
    for (size_t i = 0; i < table->entries.count; i++)
        free(table->entries.items[i].name);
    free(table->entries.items);
    sf_map_deinit(&table->by_name);
}

void sf_vmstructs_deinit(struct sf_vmstructs *tables)
{
    table_deinit(&tables->fields);
    table_deinit(&tables->types);
    table_deinit(&tables->constants);
    *tables = (struct sf_vmstructs){0};
}

#include "walker/core/hotspot/layout.h"

#include "walker/core/base/error.h"

#include <string.h>

#define MAX_SPELLINGS 4

enum need {
    OPTIONAL,
    REQUIRED,
};

static const struct wanted {
    bool is_size;
    enum need need;
    const char *names[MAX_SPELLINGS];
} wanted_entries[SF_FIELD_COUNT] = {
#define FIELD(id, need, ...) {false, need, {__VA_ARGS__}},
#define SIZE(id, need, ...) {true, need, {__VA_ARGS__}},
#include "walker/core/hotspot/layout.def"
#undef SIZE
#undef FIELD
};

static const struct sf_vm_entry *type_of(const struct sf_vmstructs *tables, const char *name)
{
    static const char qualifier[] = "const ";
    if (!name || strchr(name, '*'))
        return NULL;
    if (strncmp(name, qualifier, strlen(qualifier)) == 0)
        name += strlen(qualifier);
    return sf_vm_table_find(&tables->types, name);
}

static struct sf_field_layout resolve(const struct sf_vmstructs *tables,
                                      const struct wanted *wanted)
{
    const struct sf_vm_table *table = wanted->is_size ? &tables->types : &tables->fields;
    for (unsigned i = 0; i < MAX_SPELLINGS && wanted->names[i]; i++) {
        const struct sf_vm_entry *entry = sf_vm_table_find(table, wanted->names[i]);
        if (!entry)
            continue;
        const struct sf_vm_entry *type = type_of(tables, entry->type);
        if (type && (type->value == 1 || type->value == 2 || type->value == 4))
            return (struct sf_field_layout){entry->value, (uint8_t)type->value, type->is_unsigned};
        /* The rest are pointers, or structures that are never read whole. */
        return (struct sf_field_layout){entry->value, sizeof(uint64_t), true};
    }
    return (struct sf_field_layout){0};
}

bool sf_layout_init(struct sf_layout *layout, const struct sf_vmstructs *tables,
                    struct sf_error *error)
{
    for (unsigned i = 0; i < SF_FIELD_COUNT; i++) {
        const struct wanted *wanted = &wanted_entries[i];
        layout->fields[i] = resolve(tables, wanted);
        if (layout->fields[i].width == 0 && wanted->need == REQUIRED)
            return sf_fail(error, "this JVM's VMStructs lack %s", wanted->names[0]);
    }
    return true;
}

/* The gHotSpotVM* tables, in which a JVM describes its own C++ structures. */
#ifndef SF_CORE_VMSTRUCTS_H
#define SF_CORE_VMSTRUCTS_H

#include "walker/core/base/array.h"
#include "walker/core/base/map.h"
#include "walker/core/base/modules.h"

struct sf_vm_entry {
    char *name;     /* "nmethod::_method", "nmethod" or "InvocationEntryBci" */
    char *type;     /* fields: the C++ type, or NULL */
    uint64_t value; /* a field's offset or address, a type's size, or a constant */
    bool is_static;
    bool is_unsigned; /* types only */
};

struct sf_vm_table {
    SF_ARRAY(struct sf_vm_entry) entries;
    struct sf_map by_name;
};

struct sf_vmstructs {
    struct sf_vm_table fields;
    struct sf_vm_table types;
    struct sf_vm_table constants; /* int and long ones */
};

bool sf_vmstructs_init(struct sf_vmstructs *tables, const struct sf_memory *memory,
                       const struct sf_module *jvm, struct sf_error *error);
void sf_vmstructs_deinit(struct sf_vmstructs *tables);

/* NULL if this JVM does not export it. */
const struct sf_vm_entry *sf_vm_table_find(const struct sf_vm_table *table, const char *name);

#endif

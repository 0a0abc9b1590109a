/* The VMStructs entries of layout.def, looked up once so that walks need no names. */
#ifndef SF_CORE_LAYOUT_H
#define SF_CORE_LAYOUT_H

#include "walker/core/hotspot/vmstructs.h"

enum sf_field {
#define FIELD(id, need, ...) SF_##id,
#define SIZE FIELD
#include "walker/core/hotspot/layout.def"
#undef SIZE
#undef FIELD
    SF_FIELD_COUNT
};

struct sf_field_layout {
    uint64_t offset; /* a member's offset, a static's address, or a type's size */
    uint8_t width;   /* 1, 2, 4 or 8 bytes; 0 if this JVM lacks the entry */
    bool is_unsigned;
};

struct sf_layout {
    struct sf_field_layout fields[SF_FIELD_COUNT];
};

/* Fails, naming it, if a required entry is missing. */
bool sf_layout_init(struct sf_layout *layout, const struct sf_vmstructs *tables,
                    struct sf_error *error);

#endif

/* The tables at the end of a ConstMethod. */
#ifndef SF_REPLAY_DIAGNOSE_FRAMES_METHOD_TABLES_H
#define SF_REPLAY_DIAGNOSE_FRAMES_METHOD_TABLES_H

#include "replay/diagnose/frames/inspector.h"

struct sf_method_table {
    uint64_t start;
    uint64_t element_size;
    uint16_t count; /* 0 if the method has no such table */
};

struct sf_method_tables {
    struct sf_method_table parameters, handlers, variables;
};

bool sf_method_tables_read(const struct sf_inspector *inspector, const struct sf_method *method,
                           struct sf_method_tables *tables);

/* Each member of an element is a u2. */
static inline uint16_t sf_table_member(const struct sf_inspector *inspector,
                                       struct sf_method_table table, size_t index,
                                       enum sf_export member)
{
    return (uint16_t)sf_member(inspector, table.start + index * table.element_size, member,
                               sizeof(uint16_t));
}

#endif

/* constMethod.cpp. From the end backwards, each only if its flag is set: four pointers to
 * annotations, a generic signature's index, and tables that end with their length. */
#include "replay/diagnose/frames/method_tables.h"

static bool has(const struct sf_inspector *inspector, uint64_t flags, enum sf_export flag)
{
    return sf_exported(inspector, flag) != SF_ABSENT && (flags & sf_exported(inspector, flag));
}

bool sf_method_tables_read(const struct sf_inspector *inspector, const struct sf_method *method,
                           struct sf_method_tables *tables)
{
    const struct sf_vm *vm = inspector->vm;
    uint64_t flags = 0;
    uint64_t words = 0;
    *tables = (struct sf_method_tables){0};
    if (!sf_vm_read(vm, SF_CONST_METHOD_FLAGS, method->const_method, &flags) ||
        !sf_vm_read(vm, SF_CONST_METHOD_WORDS, method->const_method, &words))
        return false;
    uint64_t limit = method->const_method + words * SF_WORD_SIZE;
    uint64_t end = limit;
    for (enum sf_export flag = SF_X_HAS_METHOD_ANNOTATIONS; flag <= SF_X_HAS_DEFAULT_ANNOTATIONS;
         flag++)
        end -= has(inspector, flags, flag) ? SF_WORD_SIZE : 0;
    end -= has(inspector, flags, SF_X_HAS_GENERIC_SIGNATURE) ? sizeof(uint16_t) : 0;

    struct sf_method_table checked_exceptions;
    const struct {
        enum sf_export flag, element_size;
        struct sf_method_table *table;
    } order[] = {
        {SF_X_HAS_METHOD_PARAMETERS, SF_X_METHOD_PARAMETER_SIZE, &tables->parameters},
        {SF_X_HAS_CHECKED_EXCEPTIONS, SF_X_CHECKED_EXCEPTION_SIZE, &checked_exceptions},
        {SF_X_HAS_EXCEPTION_TABLE, SF_X_HANDLER_SIZE, &tables->handlers},
        {SF_X_HAS_LOCAL_VARIABLES, SF_X_VARIABLE_SIZE, &tables->variables},
    };
    for (size_t i = 0; i < SF_COUNT_OF(order); i++) {
        if (!has(inspector, flags, order[i].flag))
            continue;
        struct sf_method_table table = {.element_size =
                                            sf_exported(inspector, order[i].element_size)};
        end -= sizeof table.count;
        if (!sf_read_u16(&vm->memory, end, &table.count))
            return false;
        end -= table.count * table.element_size;
        if (end < method->bytecodes.end || end > limit)
            return false;
        table.start = end;
        *order[i].table = table;
    }
    return true;
}

#include "oracle/jvm/vmstructs.h"

#include <dlfcn.h>

/* The value of one of libjvm's exported variables, which are all a word wide; or 0. */
static uint64_t exported(const char *name)
{
    void *jvm = dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD);
    if (!jvm)
        return 0;
    const uint64_t *variable = dlsym(jvm, name);
    dlclose(jvm);
    return variable ? *variable : 0;
}

static const char *text_at(uint64_t entry, uint64_t column)
{
    return sf_own_pointer(sf_own_word(entry, (int64_t)column));
}

static uint64_t find_field(const char *type, const char *field)
{
    uint64_t stride = exported("gHotSpotVMStructEntryArrayStride");
    uint64_t type_column = exported("gHotSpotVMStructEntryTypeNameOffset");
    uint64_t field_column = exported("gHotSpotVMStructEntryFieldNameOffset");
    for (uint64_t entry = exported("gHotSpotVMStructs"); entry && text_at(entry, type_column);
         entry += stride) {
        if (strcmp(text_at(entry, type_column), type) == 0 &&
            strcmp(text_at(entry, field_column), field) == 0)
            return entry;
    }
    return 0;
}

int64_t sf_jvm_offset(const char *type, const char *field)
{
    uint64_t entry = find_field(type, field);
    int64_t column = (int64_t)exported("gHotSpotVMStructEntryOffsetOffset");
    return entry ? (int64_t)sf_own_word(entry, column) : -1;
}

uint64_t sf_jvm_static(const char *type, const char *field)
{
    uint64_t entry = find_field(type, field);
    int64_t column = (int64_t)exported("gHotSpotVMStructEntryAddressOffset");
    return entry ? sf_own_word(entry, column) : 0;
}

int64_t sf_jvm_size(const char *type)
{
    uint64_t stride = exported("gHotSpotVMTypeEntryArrayStride");
    uint64_t type_column = exported("gHotSpotVMTypeEntryTypeNameOffset");
    for (uint64_t entry = exported("gHotSpotVMTypes"); entry && text_at(entry, type_column);
         entry += stride) {
        if (strcmp(text_at(entry, type_column), type) == 0)
            return (int64_t)sf_own_word(entry, (int64_t)exported("gHotSpotVMTypeEntrySizeOffset"));
    }
    return -1;
}

uint64_t sf_jvm_flag(const char *name)
{
    const char *type = sf_jvm_size("JVMFlag") > 0 ? "JVMFlag" : "Flag";
    int64_t stride = sf_jvm_size(type);
    uint64_t name_column = (uint64_t)sf_jvm_offset(type, "_name");
    uint64_t table = sf_jvm_static(type, "flags");
    for (uint64_t flag = table ? sf_own_word(table, 0) : 0; flag && text_at(flag, name_column);
         flag += (uint64_t)stride) {
        if (strcmp(text_at(flag, name_column), name) == 0)
            return sf_own_word(flag, sf_jvm_offset(type, "_addr"));
    }
    return 0;
}

#include "oracle/jvm/methods.h"

#include "oracle/jvm/own_jvm.h"
#include "oracle/jvm/vmstructs.h"
#include "walker/api/base.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BUCKETS (1U << 17)

struct method_entry {
    struct sf_probe_method method;
    struct method_entry *next;
};

/* A newer entry hides an older one, for JVMs that reuse the ids of unloaded methods. */
static _Atomic(struct method_entry *) buckets[BUCKETS];

static _Atomic(struct method_entry *) *bucket_of(jmethodID id)
{
    return &buckets[sf_hash_word((uint64_t)id) % BUCKETS];
}

static struct {
    int64_t const_method, pool, pool_length;
} layout;

void sf_methods_init(void)
{
    layout.const_method = sf_jvm_offset("Method", "_constMethod");
    layout.pool = sf_jvm_offset("ConstMethod", "_constants");
    layout.pool_length = sf_jvm_offset("ConstantPool", "_length");
}

/* A jmethodID points at its Method until JDK 26. A later version may get the address of an earlier
 * one, so ConstantPool::_saved._version, which follows _length, counts too. */
static uint64_t current_version(jmethodID id)
{
    uint64_t method = sf_own_jvm()->release < 26 ? sf_own_word((uintptr_t)id, 0) : 0;
    if (!method || (layout.const_method | layout.pool | layout.pool_length) < 0)
        return 0;
    uint64_t pool = sf_own_word(sf_own_word(method, layout.const_method), layout.pool);
    return sf_hash_word(method) +
           (uint32_t)sf_own_int(pool, layout.pool_length + (int64_t)sizeof(int));
}

bool sf_is_first_version(const struct sf_probe_method *method)
{
    return method->first_version && method->first_version == current_version(method->id);
}

const struct sf_probe_method *sf_methods_find(jmethodID id)
{
    for (const struct method_entry *entry = *bucket_of(id); entry; entry = entry->next)
        if (entry->method.id == id)
            return &entry->method;
    return NULL;
}

/* Fills in all but `calls`. `type` is a class signature, as in "Ljava/lang/String;". */
static bool describe(jvmtiEnv *jvmti, jmethodID id, const char *type,
                     struct sf_probe_method *method)
{
    char *name = NULL, *signature = NULL, *full_name = NULL;
    if ((*jvmti)->GetMethodName(jvmti, id, &name, &signature, NULL) != JVMTI_ERROR_NONE)
        return false;
    bool named =
        asprintf(&full_name, "%.*s.%s%s", (int)strlen(type) - 2, type + 1, name, signature) >= 0;
    uint64_t selector = sf_selector(name, strlen(name), signature, strlen(signature));
    (*jvmti)->Deallocate(jvmti, (unsigned char *)name);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
    if (!named)
        return false;

    jint modifiers = 0, size = 0;
    unsigned char *bytecodes = NULL;
    (*jvmti)->GetMethodModifiers(jvmti, id, &modifiers);
    (*jvmti)->GetBytecodes(jvmti, id, &size, &bytecodes);
    *method = (struct sf_probe_method){.id = id,
                                       .name = full_name,
                                       .bytecodes = bytecodes,
                                       .bytecode_size = (uint32_t)size,
                                       .modifiers = (uint32_t)modifiers,
                                       .selector = selector};
    (*jvmti)->GetLineNumberTable(jvmti, id, &method->line_count, &method->lines);
    return true;
}

static void add_method(jvmtiEnv *jvmti, jmethodID id, const char *type, const char *file,
                       const struct sf_call_table *calls)
{
    struct method_entry *entry = malloc(sizeof *entry);
    if (!entry || !describe(jvmti, id, type, &entry->method)) {
        free(entry);
        return;
    }
    entry->method.calls = calls;
    entry->method.file = file;
    entry->method.first_version = current_version(id);
    entry->next = *bucket_of(id);
    while (!atomic_compare_exchange_weak(bucket_of(id), &entry->next, entry))
        continue;
}

static struct sf_call_table *read_calls(jvmtiEnv *jvmti, jclass type)
{
    jint count = 0, size = 0;
    unsigned char *pool = NULL;
    if ((*jvmti)->GetConstantPool(jvmti, type, &count, &size, &pool) != JVMTI_ERROR_NONE)
        return NULL;
    struct sf_call_table *calls = sf_call_table_create(pool, (size_t)size, (size_t)count);
    (*jvmti)->Deallocate(jvmti, pool);
    return calls;
}

void sf_methods_add_class(jvmtiEnv *jvmti, jclass type)
{
    jint count = 0;
    jmethodID *ids = NULL;
    char *signature = NULL;
    if ((*jvmti)->GetClassMethods(jvmti, type, &count, &ids) == JVMTI_ERROR_NONE && count > 0 &&
        (*jvmti)->GetClassSignature(jvmti, type, &signature, NULL) == JVMTI_ERROR_NONE) {
        const struct sf_call_table *calls = read_calls(jvmti, type);
        char *file = NULL;
        (*jvmti)->GetSourceFileName(jvmti, type, &file);
        for (jint i = 0; i < count; i++)
            add_method(jvmti, ids[i], signature, file, calls);
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)ids);
}

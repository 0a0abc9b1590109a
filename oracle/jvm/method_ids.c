#include "oracle/jvm/method_ids.h"

#include "oracle/jvm/methods.h"
#include "oracle/jvm/vmstructs.h"
#include "walker/api/hotspot.h"

static const struct sf_vm *jvm;
static int64_t class_methods, array_length, array_data;

void sf_method_ids_init(const struct sf_vm *vm)
{
    jvm = vm;
    class_methods = sf_jvm_offset("InstanceKlass", "_methods");
    array_length = sf_jvm_offset("Array<int>", "_length");
    array_data = sf_jvm_offset("Array<Method*>", "_data");
}

static bool read_symbols(uint64_t address, struct sf_method_symbols *symbols)
{
    struct sf_method method;
    return sf_method_read(jvm, address, &method) && sf_method_symbols(jvm, &method, symbols);
}

/* The Method of the same name and signature that its class has now, or 0. */
static uint64_t current_version(uint64_t address)
{
    struct sf_method_symbols wanted;
    uint64_t methods;
    uint16_t count;
    if (!read_symbols(address, &wanted) ||
        !sf_read_word(&jvm->memory, sf_offset(wanted.holder, class_methods), &methods) ||
        !sf_read_u16(&jvm->memory, sf_offset(methods, array_length), &count))
        return 0;
    for (int64_t i = 0; i < count; i++) {
        uint64_t method;
        struct sf_method_symbols symbols;
        if (sf_read_word(&jvm->memory, sf_offset(methods, array_data + i * SF_WORD_SIZE),
                         &method) &&
            read_symbols(method, &symbols) && symbols.name == wanted.name &&
            symbols.signature == wanted.signature)
            return method;
    }
    return 0;
}

bool sf_may_be_linker(jmethodID id)
{
    static const char holder[] = "java/lang/invoke/MethodHandle.";
    const struct sf_probe_method *method = sf_methods_find(id);
    return method && strncmp(method->name, holder, strlen(holder)) == 0;
}

jmethodID sf_id_of_method(uint64_t address)
{
    jmethodID id = (jmethodID)sf_method_id(jvm, address);
    if (id && sf_may_be_linker(id) && sf_method_is_native(jvm, address))
        return (jmethodID)address;
    uint64_t current = id && sf_methods_find(id) ? 0 : current_version(address);
    return current ? (jmethodID)sf_method_id(jvm, current) : id;
}

/* Whether a name as methods.h has it ends in ".NAMESIGNATURE". */
static bool has_selector(const char *full_name, const char *name, const char *signature)
{
    size_t name_size = strlen(name);
    size_t size = name_size + strlen(signature);
    if (strlen(full_name) <= size)
        return false;
    const char *tail = full_name + strlen(full_name) - size;
    return tail[-1] == '.' && strncmp(tail, name, name_size) == 0 &&
           strcmp(tail + name_size, signature) == 0;
}

jmethodID sf_canonical_id(jvmtiEnv *jvmti, jmethodID id)
{
    if (sf_methods_find(id))
        return id;
    char *name = NULL;
    char *signature = NULL;
    jclass type;
    jint count = 0;
    jmethodID *methods = NULL;
    if ((*jvmti)->GetMethodName(jvmti, id, &name, &signature, NULL) == JVMTI_ERROR_NONE &&
        (*jvmti)->GetMethodDeclaringClass(jvmti, id, &type) == JVMTI_ERROR_NONE)
        (*jvmti)->GetClassMethods(jvmti, type, &count, &methods);
    for (jint i = 0; i < count; i++) {
        const struct sf_probe_method *method = sf_methods_find(methods[i]);
        if (method && has_selector(method->name, name, signature))
            id = methods[i];
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)methods);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)name);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
    return id;
}

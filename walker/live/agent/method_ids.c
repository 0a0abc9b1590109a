#include "walker/live/agent/method_ids.h"

#include "walker/core/fast/fast.h"
#include "walker/live/agent/pool.h"
#include "walker/live/kernel_copy.h"

#define BATCH 64
#define BUDGET_NS SF_NS_PER_SECOND

static _Atomic uint64_t spent_ns;

/* Through the kernel, since the class may be redefined meanwhile. */
static bool copy_fields(struct sf_copier *copier, const uint64_t *objects, size_t count,
                        uint64_t offset, size_t width, void *out)
{
    struct iovec pieces[BATCH];
    for (size_t i = 0; i < count; i++)
        pieces[i] = (struct iovec){(void *)(uintptr_t)(objects[i] + offset), width};
    return sf_kernel_copy(copier, pieces, count, out, count * width) == count * width;
}

static void cache_methods(const struct sf_vm *vm, struct sf_copier *copier, const jmethodID *ids,
                          size_t count)
{
    uint64_t methods[BATCH], const_methods[BATCH];
    uint16_t code_sizes[BATCH];
    for (size_t i = 0; i < count; i++)
        methods[i] = *(const uint64_t *)ids[i];
    if (!copy_fields(copier, methods, count, sf_vm_offset(vm, SF_METHOD_CONST),
                     sizeof *const_methods, const_methods) ||
        !copy_fields(copier, const_methods, count, sf_vm_offset(vm, SF_CONST_METHOD_CODE_SIZE),
                     sizeof *code_sizes, code_sizes))
        return;
    for (size_t i = 0; i < count; i++)
        sf_method_cache_add(sf_pool_methods(), methods[i], (uintptr_t)ids[i], const_methods[i],
                            code_sizes[i]);
}

void sf_make_method_ids(jvmtiEnv *jvmti, jclass type)
{
    jint count;
    jmethodID *ids;
    if ((*jvmti)->GetClassMethods(jvmti, type, &count, &ids) != JVMTI_ERROR_NONE)
        return;
    const struct sf_vm *vm = sf_pool_vm();
    struct sf_copier copier = {0};
    for (jint done = 0; vm && vm->facts.method_ids_are_pointers && done < count; done += BATCH)
        cache_methods(vm, &copier, ids + done,
                      count - done < BATCH ? (size_t)(count - done) : BATCH);
    sf_copier_end(&copier);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)ids);
}

void sf_make_method_ids_cheaply(jvmtiEnv *jvmti, jclass type)
{
    if (spent_ns >= BUDGET_NS)
        return;
    uint64_t start = sf_os_thread_cpu_ns();
    sf_make_method_ids(jvmti, type);
    spent_ns += sf_os_thread_cpu_ns() - start;
}

void sf_renew_method_id_budget(void)
{
    spent_ns = 0;
}

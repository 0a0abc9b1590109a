/* Finding a jmethodID takes seven reads of memory that may be unmapped. Where the id points at its
 * Method, one read shows that it still serves. That is of mapped memory, since HotSpot never frees
 * such an id. So are the Method's own fields then: HotSpot clears the id before it frees the class,
 * which it cannot do while the thread has a frame of that class. */
#include "walker/core/fast/caches.h"

#include <stdatomic.h>

#define ADDRESS_BITS 48
#define ADDRESS_MASK ((UINT64_C(1) << ADDRESS_BITS) - 1)

static uint64_t tag_of(uint64_t method)
{
    return sf_hash_word(method) >> ADDRESS_BITS | 1;
}

void sf_method_cache_add(struct sf_method_cache *cache, uint64_t method, uint64_t id,
                         uint64_t const_method, uint16_t code_size)
{
    struct sf_cached_method *bucket = sf_method_bucket(cache, method);
    struct sf_cached_method *entry = &bucket[tag_of(method) / 2 % SF_METHODS_PER_BUCKET];
    for (size_t i = SF_METHODS_PER_BUCKET; i-- > 0;)
        if (!bucket[i].id || bucket[i].id >> ADDRESS_BITS == tag_of(method))
            entry = &bucket[i];
    if ((id | const_method) > ADDRESS_MASK)
        return;
    atomic_store_explicit(&entry->const_method, (uint64_t)code_size << ADDRESS_BITS | const_method,
                          memory_order_relaxed);
    atomic_store_explicit(&entry->id, tag_of(method) << ADDRESS_BITS | id, memory_order_relaxed);
}

SF_INLINE bool read_word(const struct sf_fast_walker *fast, uint64_t address, uint64_t *word)
{
    return sf_read_mapped(fast->in_process, &fast->reference.vm.memory, address, word,
                          sizeof *word);
}

SF_INLINE struct sf_cached_method *find(const struct sf_fast_walker *fast, uint64_t method,
                                        uint64_t *id)
{
    struct sf_cached_method *bucket =
        fast->methods ? sf_method_bucket(fast->methods, method) : NULL;
    for (size_t i = 0; bucket && method && i < SF_METHODS_PER_BUCKET; i++) {
        uint64_t tagged = bucket[i].id;
        uint64_t pointee;
        *id = tagged & ADDRESS_MASK;
        if (tagged >> ADDRESS_BITS == tag_of(method))
            return read_word(fast, *id, &pointee) && pointee == method ? &bucket[i] : NULL;
    }
    return NULL;
}

/* On many JDKs an old version's id goes on pointing at its address after it has been freed. */
SF_RARE static bool learn(struct sf_fast_walker *fast, uint64_t address, struct sf_method *method,
                          uint64_t *id)
{
    const struct sf_vm *vm = &fast->reference.vm;
    uint64_t pointee;
    if (!sf_reference_functions.find_method(&fast->reference, address, method, id))
        return false;
    if (id && *id && fast->methods && sf_method_is_current(vm, method) &&
        sf_read_word(&vm->memory, *id, &pointee) && pointee == address) {
        sf_method_cache_add(fast->methods, address, *id, method->const_method,
                            (uint16_t)(method->bytecodes.end - method->bytecodes.start));
        fast->has_learnt_methods = true;
    }
    return true;
}

/* Redefinition may give the same id and address to a new version, with its bytecodes elsewhere. */
SF_INLINE bool find_version(struct sf_fast_walker *fast, uint64_t address, struct sf_method *method,
                            uint64_t *id)
{
    const struct sf_vm *vm = &fast->reference.vm;
    struct sf_cached_method *entry = find(fast, address, id);
    uint64_t known = entry ? entry->const_method : 0;
    if (!known ||
        !read_word(fast, address + sf_vm_offset(vm, SF_METHOD_CONST), &method->const_method) ||
        method->const_method != (known & ADDRESS_MASK))
        return false;
    method->bytecodes.start = method->const_method + sf_vm_offset(vm, SF_CONST_METHOD_SIZE);
    method->bytecodes.end = method->bytecodes.start + (known >> ADDRESS_BITS);
    return true;
}

SF_USUAL bool sf_fast_find_method(struct sf_walker *walker, uint64_t address,
                                  struct sf_method *method, uint64_t *id)
{
    struct sf_fast_walker *fast = sf_fast_of(walker);
    uint64_t unwanted;
    if (!find_version(fast, address, method, id ? id : &unwanted))
        return learn(fast, address, method, id);
    /* The step goes on to check that a method with no bytecodes is native. */
    uint64_t flags = address + sf_vm_offset(&walker->vm, SF_METHOD_ACCESS_FLAGS);
    if (fast->in_process && method->bytecodes.start == method->bytecodes.end)
        fast->in_process->pinned[1] = (struct sf_range){flags, flags + SF_WORD_SIZE};
    return true;
}

SF_USUAL bool sf_fast_mapped_method(struct sf_fast_walker *fast, uint64_t address,
                                    struct sf_method *method)
{
    uint64_t unwanted;
    return fast->in_process && find_version(fast, address, method, &unwanted);
}

SF_USUAL uint64_t sf_fast_cached_method_id(struct sf_fast_walker *fast, uint64_t address,
                                           bool is_read_soon)
{
    const struct sf_vm *vm = &fast->reference.vm;
    uint64_t id;
    const struct sf_cached_method *entry = find(fast, address, &id);
    if (entry && is_read_soon) {
        uint64_t known = entry->const_method;
        uint64_t bytecodes = (known & ADDRESS_MASK) + sf_vm_offset(vm, SF_CONST_METHOD_SIZE);
        sf_prefetch(address + sf_vm_offset(vm, SF_METHOD_CONST), 1);
        sf_prefetch(known & ADDRESS_MASK, SF_CACHE_LINE / 2);
        sf_prefetch(bytecodes + (known >> ADDRESS_BITS), 1); /* the line table */
    }
    return entry ? id : 0;
}

SF_USUAL uint64_t sf_fast_method_id(struct sf_fast_walker *fast, uint64_t address)
{
    struct sf_method ignored;
    uint64_t id;
    if (!find(fast, address, &id))
        (void)learn(fast, address, &ignored, &id);
    return id;
}

/* A Method points at an nmethod only while that is in place, with what it has in the C heap. None
 * of that is freed while the thread has a frame of it. */
SF_USUAL bool sf_fast_is_code_of(struct sf_fast_walker *fast, uint64_t method, uint64_t blob)
{
    uint64_t id, code;
    return find(fast, method, &id) &&
           read_word(fast, method + sf_vm_offset(&fast->reference.vm, SF_METHOD_CODE), &code) &&
           code == blob;
}

/* From JDK 23 on, an nmethod's debug information is in the C heap. */
SF_USUAL void sf_fast_pin_nmethod(struct sf_fast_walker *fast, const struct sf_blob *blob)
{
    const struct sf_vm *vm = &fast->reference.vm;
    struct sf_nmethod nmethod;
    uint64_t method;
    if (fast->in_process && sf_vm_has(vm, SF_NMETHOD_IMMUTABLE_DATA) &&
        sf_vm_read(vm, SF_NMETHOD_METHOD, blob->whole.start, &method) &&
        sf_fast_is_code_of(fast, method, blob->whole.start) &&
        sf_nmethod_read(vm, blob, &nmethod)) {
        fast->in_process->pinned[0] = (struct sf_range){nmethod.pc_descs.start, nmethod.scopes.end};
        fast->in_process->pinned[1] = nmethod.metadata;
    }
}

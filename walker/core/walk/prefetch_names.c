/* Naming a method follows five pointers, each to memory that nothing has read for a long time.
 * Taking one step for many frames at once lets their waits overlap, and one system call copy all.
 */
#include "core/walk/describe.h"
#include "core/walk/walker.h"

struct lead {
    uint64_t method, const_method, pool, holder;
    uint64_t slots[3]; /* in the pool: name, signature and source file */
};

/* A failure gives 0, which is passed over. */
static uint64_t follow(const struct sf_vm *vm, enum sf_field field, uint64_t object)
{
    uint64_t value;
    return object && sf_vm_read(vm, field, object, &value) ? value : 0;
}

static void expect_word(const struct sf_vm *vm, uint64_t object, uint64_t offset)
{
    if (object)
        sf_vm_expect(vm, object + offset, SF_WORD_SIZE);
}

static uint64_t slot_in_pool(const struct sf_vm *vm, uint64_t pool, uint64_t index)
{
    uint64_t slot = index ? pool + sf_vm_offset(vm, SF_POOL_SIZE) + index * SF_WORD_SIZE : 0;
    expect_word(vm, slot, 0);
    return slot;
}

/* Most names are shorter than a line, and so are most line tables. */
static void expect_line(const struct sf_vm *vm, uint64_t address)
{
    if (address)
        sf_vm_expect(vm, address, SF_CACHE_LINE + SF_CACHE_LINE / 2);
}

static void prefetch_symbol_in(const struct sf_vm *vm, uint64_t slot)
{
    uint64_t symbol;
    if (slot && sf_read_word(&vm->memory, slot, &symbol))
        expect_line(vm, symbol);
}

/* The function that a native frame had last time, or NULL. */
static const struct sf_symbol *prefetch_function(struct sf_walker *walker,
                                                 const struct sf_frame *frame)
{
    const struct sf_module *module = sf_module_at(walker->vm.modules, frame->pc);
    uint32_t hint = *sf_walker_function_hint(walker, sf_pc_inside(frame));
    if (!module || hint >= module->function_count)
        return NULL;
    __builtin_prefetch(module->name);
    __builtin_prefetch(&module->functions[hint]);
    return &module->functions[hint];
}

static void prefetch_others(struct sf_walker *walker, const struct sf_frame *frames, size_t count)
{
    const struct sf_symbol *functions[SF_NAMES_PER_PREFETCH];
    size_t found = 0;
    for (const struct sf_frame *frame = frames; frame < frames + count; frame++)
        if (frame->kind == SF_FRAME_NATIVE && (functions[found] = prefetch_function(walker, frame)))
            found++;
    for (size_t i = 0; i < found; i++)
        sf_prefetch_lines((uintptr_t)functions[i]->name, SF_CACHE_LINE, 2);
}

SF_USUAL void sf_prefetch_names(struct sf_walker *walker, const struct sf_frame *frames,
                                size_t count, enum sf_detail detail)
{
    const struct sf_vm *vm = &walker->vm;
    struct lead leads[SF_NAMES_PER_PREFETCH];
    struct lead *end = leads;
    count = count < SF_NAMES_PER_PREFETCH ? count : SF_NAMES_PER_PREFETCH;
    for (size_t i = 0; i < count; i++) {
        if (frames[i].method && (i == 0 || frames[i].method != frames[i - 1].method)) {
            *end++ = (struct lead){.method = frames[i].method};
            expect_word(vm, frames[i].method, sf_vm_offset(vm, SF_METHOD_CONST));
        } else if (frames[i].kind == SF_FRAME_NATIVE) {
            __builtin_prefetch(sf_walker_function_hint(walker, sf_pc_inside(&frames[i])));
        } else if (frames[i].kind == SF_FRAME_STUB) {
            sf_prefetch(frames[i].stub_name);
        }
    }
    for (struct lead *lead = leads; lead < end; lead++) {
        lead->const_method = follow(vm, SF_METHOD_CONST, lead->method);
        if (lead->const_method)
            sf_vm_expect(vm, lead->const_method, sf_vm_offset(vm, SF_CONST_METHOD_SIZE));
    }
    for (struct lead *lead = leads; lead < end; lead++) {
        uint64_t constant = lead->const_method;
        lead->pool = follow(vm, SF_CONST_METHOD_POOL, constant);
        expect_word(vm, lead->pool, sf_vm_offset(vm, SF_POOL_HOLDER));
        expect_word(vm, lead->pool, sf_vm_offset(vm, SF_POOL_LENGTH));
        lead->slots[0] = slot_in_pool(vm, lead->pool, follow(vm, SF_CONST_METHOD_NAME, constant));
        if (detail == SF_DETAIL_NAMES || !constant)
            continue;
        expect_word(vm, lead->pool, sf_vm_offset(vm, SF_POOL_SOURCE_FILE));
        lead->slots[1] =
            slot_in_pool(vm, lead->pool, follow(vm, SF_CONST_METHOD_SIGNATURE, constant));
        /* The line table follows the bytecodes. */
        expect_line(vm, constant + sf_vm_offset(vm, SF_CONST_METHOD_SIZE) +
                            follow(vm, SF_CONST_METHOD_CODE_SIZE, constant));
    }
    prefetch_others(walker, frames, count);
    for (struct lead *lead = leads; lead < end; lead++) {
        lead->holder = follow(vm, SF_POOL_HOLDER, lead->pool);
        expect_word(vm, lead->holder, sf_vm_offset(vm, SF_KLASS_NAME));
        if (detail == SF_DETAIL_ALL)
            lead->slots[2] =
                slot_in_pool(vm, lead->pool, follow(vm, SF_POOL_SOURCE_FILE, lead->pool));
        prefetch_symbol_in(vm, lead->slots[0]);
        prefetch_symbol_in(vm, lead->slots[1]);
    }
    for (struct lead *lead = leads; lead < end; lead++) {
        expect_line(vm, follow(vm, SF_KLASS_NAME, lead->holder));
        prefetch_symbol_in(vm, lead->slots[2]);
    }
}

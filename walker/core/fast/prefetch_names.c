/* Naming a method follows five pointers, each to memory that nothing has read for a long time.
 * Taking one step for many frames at once lets their waits overlap, and one system call copy all.
 */
#include "walker/core/fast/caches.h"

struct lead {
    const struct sf_frame *frame;
    uint64_t const_method, pool, holder;
    uint64_t slots[3]; /* in the pool: name, signature and source file */
};

/* Most names are shorter than this, and so are most line tables. */
#define LIKELY_TEXT 96

/* A failure gives 0, which is passed over. */
static uint64_t follow(const struct sf_vm *vm, enum sf_field field, uint64_t object)
{
    uint64_t value;
    return object && sf_vm_read(vm, field, object, &value) ? value : 0;
}

static void expect(struct sf_in_process *view, uint64_t object, uint64_t offset, size_t size)
{
    if (object)
        view->expect(view, object + offset, size);
}

static uint64_t expect_slot(struct sf_fast_walker *fast, uint64_t pool, uint64_t index)
{
    uint64_t offset = sf_vm_offset(&fast->reference.vm, SF_POOL_SIZE) + index * SF_WORD_SIZE;
    uint64_t slot = pool && index ? pool + offset : 0;
    expect(fast->in_process, slot, 0, SF_WORD_SIZE);
    return slot;
}

static void expect_symbol_in(struct sf_fast_walker *fast, uint64_t slot)
{
    uint64_t symbol;
    if (slot && sf_read_word(&fast->reference.vm.memory, slot, &symbol))
        expect(fast->in_process, symbol, 0, LIKELY_TEXT);
}

static void follow_const_method(struct sf_fast_walker *fast, struct lead *lead,
                                enum sf_detail detail)
{
    const struct sf_vm *vm = &fast->reference.vm;
    uint64_t constant = lead->const_method;
    uint64_t bytecodes = sf_vm_offset(vm, SF_CONST_METHOD_SIZE);
    lead->pool = follow(vm, SF_CONST_METHOD_POOL, constant);
    expect(fast->in_process, lead->pool, 0, sf_vm_offset(vm, SF_POOL_SIZE));
    lead->slots[0] = expect_slot(fast, lead->pool, follow(vm, SF_CONST_METHOD_NAME, constant));
    if ((lead->frame->flags & SF_FRAME_APPROXIMATE) && lead->frame->bci >= 0)
        expect(fast->in_process, constant, bytecodes + (uint64_t)lead->frame->bci, 1);
    if (detail == SF_DETAIL_NAMES)
        return;
    lead->slots[1] = expect_slot(fast, lead->pool, follow(vm, SF_CONST_METHOD_SIGNATURE, constant));
    /* The line table follows the bytecodes. */
    expect(fast->in_process, constant, bytecodes + follow(vm, SF_CONST_METHOD_CODE_SIZE, constant),
           LIKELY_TEXT);
}

SF_USUAL void sf_prefetch_names(struct sf_walker *walker, const struct sf_frame *frames,
                                size_t count, enum sf_detail detail)
{
    struct sf_fast_walker *fast = sf_fast_of(walker);
    struct sf_in_process *view = fast->in_process;
    const struct sf_vm *vm = &walker->vm;
    struct lead leads[SF_NAMES_PER_PREFETCH];
    struct lead *end = leads;
    for (size_t i = 0; view && i < count && i < SF_NAMES_PER_PREFETCH; i++) {
        if (frames[i].method && (i == 0 || frames[i].method != frames[i - 1].method)) {
            *end++ = (struct lead){.frame = &frames[i]};
            expect(view, frames[i].method, sf_vm_offset(vm, SF_METHOD_CONST), SF_WORD_SIZE);
        }
    }
    for (struct lead *lead = leads; lead < end; lead++) {
        lead->const_method = follow(vm, SF_METHOD_CONST, lead->frame->method);
        expect(view, lead->const_method, 0, sf_vm_offset(vm, SF_CONST_METHOD_SIZE));
    }
    for (struct lead *lead = leads; lead < end; lead++)
        follow_const_method(fast, lead, detail);
    for (struct lead *lead = leads; lead < end; lead++) {
        lead->holder = follow(vm, SF_POOL_HOLDER, lead->pool);
        expect(view, lead->holder, sf_vm_offset(vm, SF_KLASS_NAME), SF_WORD_SIZE);
        if (detail == SF_DETAIL_ALL)
            lead->slots[2] =
                expect_slot(fast, lead->pool, follow(vm, SF_POOL_SOURCE_FILE, lead->pool));
        expect_symbol_in(fast, lead->slots[0]);
        expect_symbol_in(fast, lead->slots[1]);
    }
    for (struct lead *lead = leads; lead < end; lead++) {
        expect(view, follow(vm, SF_KLASS_NAME, lead->holder), 0, LIKELY_TEXT);
        expect_symbol_in(fast, lead->slots[2]);
    }
}

/* Naming a method follows five pointers, each into memory that only the kernel can safely read. So
 * names are kept while the Method's jmethodID shows it to be the same. For methods not yet known,
 * each pointer is followed in many frames at once, so that one system call copies them all. */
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

static struct sf_named_method *names_of(struct sf_fast_walker *fast, uint64_t method)
{
    return &fast->named_methods[sf_hash_word(method) % SF_NAMED_METHODS];
}

/* NULL unless the Method is the very version that was named. Its ConstMethod is then pinned. */
static const struct sf_named_method *find_names(struct sf_fast_walker *fast, uint64_t method)
{
    const struct sf_vm *vm = &fast->reference.vm;
    const struct sf_named_method *named = names_of(fast, method);
    uint64_t id, const_method;
    if (named->method != method || !sf_fast_method_is_live(fast, method, &id, &const_method) ||
        id != named->id || const_method != named->const_method.start)
        return NULL;
    fast->in_process->pinned[0] = named->const_method;
    if (follow(vm, SF_CONST_METHOD_POOL, const_method) == named->pool &&
        const_method + follow(vm, SF_CONST_METHOD_WORDS, const_method) * SF_WORD_SIZE ==
            named->const_method.end)
        return named;
    fast->in_process->pinned[0] = (struct sf_range){0};
    return NULL;
}

SF_RARE static void learn_names(struct sf_fast_walker *fast, const struct sf_frame *frame)
{
    const struct sf_vm *vm = &fast->reference.vm;
    struct sf_named_method named = {.method = frame->method};
    uint64_t start;
    if (!fast->in_process || !fast->methods || !sf_fast_method_id(fast, frame->method) ||
        !sf_fast_method_is_live(fast, frame->method, &named.id, &start))
        return;
    /* The last byte is for a file that has no name. */
    struct sf_text_buffer room = {fast->names + fast->names_used,
                                  fast->names + sizeof fast->names - 1, "", false};
    struct sf_description all;
    sf_describe_into(&fast->reference, frame, SF_DETAIL_ALL, &room, &all);
    fast->names_used = room.is_full ? 0 : (size_t)(room.next - fast->names);
    if (room.is_full)
        memset(fast->named_methods, 0, sizeof fast->named_methods);
    if (room.is_full || !*all.class_name || !*all.name || !*all.signature)
        return;
    named.const_method =
        (struct sf_range){start, start + follow(vm, SF_CONST_METHOD_WORDS, start) * SF_WORD_SIZE};
    named.pool = follow(vm, SF_CONST_METHOD_POOL, start);
    named.text = all.class_name;
    *names_of(fast, frame->method) = named;
    if (!*all.file)
        fast->names[fast->names_used++] = '\0';
}

SF_USUAL void sf_fast_describe(struct sf_walker *walker, const struct sf_frame *frame,
                               enum sf_detail detail, struct sf_text_buffer *room,
                               struct sf_description *description)
{
    struct sf_fast_walker *fast = sf_fast_of(walker);
    const struct sf_named_method *named = frame->method ? find_names(fast, frame->method) : NULL;
    if (!named) {
        sf_describe_into(walker, frame, detail, room, description);
        if (frame->method)
            learn_names(fast, frame);
        return;
    }
    const char *empty = room->empty;
    *description = (struct sf_description){.signature = empty, .file = empty, .module = empty};
    const char **parts[] = {&description->class_name, &description->name, &description->signature,
                            &description->file};
    const char *text = named->text;
    size_t count = detail == SF_DETAIL_ALL ? 4 : detail == SF_DETAIL_NO_SOURCE ? 3 : 2;
    for (size_t i = 0; i < count; i++, text += strlen(text) + 1)
        *parts[i] = sf_keep_string(text, room);
    struct sf_method method;
    if (detail == SF_DETAIL_ALL && sf_fast_find_method(walker, frame->method, &method, NULL))
        description->line = sf_method_line(&walker->vm, &method, frame->bci);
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

static void follow_const_method(struct sf_fast_walker *fast, struct lead *lead)
{
    const struct sf_vm *vm = &fast->reference.vm;
    uint64_t constant = lead->const_method;
    uint64_t bytecodes = sf_vm_offset(vm, SF_CONST_METHOD_SIZE);
    lead->pool = follow(vm, SF_CONST_METHOD_POOL, constant);
    expect(fast->in_process, lead->pool, 0, sf_vm_offset(vm, SF_POOL_SIZE));
    lead->slots[0] = expect_slot(fast, lead->pool, follow(vm, SF_CONST_METHOD_NAME, constant));
    expect(fast->in_process, constant,
           bytecodes + (lead->frame->bci < 0 ? 0 : (uint64_t)lead->frame->bci), 1);
    lead->slots[1] = expect_slot(fast, lead->pool, follow(vm, SF_CONST_METHOD_SIGNATURE, constant));
    /* The line table follows the bytecodes. */
    expect(fast->in_process, constant, bytecodes + follow(vm, SF_CONST_METHOD_CODE_SIZE, constant),
           LIKELY_TEXT);
}

static void prefetch_known(struct sf_fast_walker *fast, const struct sf_named_method *named,
                           const struct sf_frame *frame)
{
    const struct sf_vm *vm = &fast->reference.vm;
    uint64_t field = named->method + sf_vm_offset(vm, SF_METHOD_CONST);
    uint64_t header = sf_vm_offset(vm, SF_CONST_METHOD_SIZE);
    __builtin_prefetch(named->text);
    __builtin_prefetch(sf_method_bucket(fast->methods, named->method));
    sf_prefetch(named->id, 1);
    sf_prefetch(field, 1);
    sf_prefetch(named->const_method.start, header);
    /* Pruning reads the bytecode, and pins nothing. */
    if ((frame->flags & SF_FRAME_APPROXIMATE) && frame->bci >= 0) {
        expect(fast->in_process, field, 0, SF_WORD_SIZE);
        expect(fast->in_process, named->const_method.start, 0, header);
        expect(fast->in_process, named->const_method.start, header + (uint64_t)frame->bci, 1);
    }
}

SF_USUAL void sf_prefetch_names(struct sf_walker *walker, const struct sf_frame *frames,
                                size_t count)
{
    struct sf_fast_walker *fast = sf_fast_of(walker);
    struct sf_in_process *view = fast->in_process;
    const struct sf_vm *vm = &walker->vm;
    struct lead leads[SF_NAMES_PER_PREFETCH];
    struct lead *end = leads;
    if (!view)
        return;
    count = count < SF_NAMES_PER_PREFETCH ? count : SF_NAMES_PER_PREFETCH;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(names_of(fast, frames[i].method));
    for (const struct sf_frame *frame = frames; frame < frames + count; frame++) {
        const struct sf_named_method *named = names_of(fast, frame->method);
        if (!frame->method || (frame > frames && frame->method == frame[-1].method))
            continue;
        if (named->method == frame->method) {
            prefetch_known(fast, named, frame);
        } else {
            *end++ = (struct lead){.frame = frame};
            expect(view, frame->method, sf_vm_offset(vm, SF_METHOD_CONST), SF_WORD_SIZE);
        }
    }
    for (struct lead *lead = leads; lead < end; lead++) {
        lead->const_method = follow(vm, SF_METHOD_CONST, lead->frame->method);
        expect(view, lead->const_method, 0, sf_vm_offset(vm, SF_CONST_METHOD_SIZE));
    }
    for (struct lead *lead = leads; lead < end; lead++)
        follow_const_method(fast, lead);
    for (struct lead *lead = leads; lead < end; lead++) {
        lead->holder = follow(vm, SF_POOL_HOLDER, lead->pool);
        expect(view, lead->holder, sf_vm_offset(vm, SF_KLASS_NAME), SF_WORD_SIZE);
        lead->slots[2] = expect_slot(fast, lead->pool, follow(vm, SF_POOL_SOURCE_FILE, lead->pool));
        expect_symbol_in(fast, lead->slots[0]);
        expect_symbol_in(fast, lead->slots[1]);
    }
    for (struct lead *lead = leads; lead < end; lead++) {
        expect(view, follow(vm, SF_KLASS_NAME, lead->holder), 0, LIKELY_TEXT);
        expect_symbol_in(fast, lead->slots[2]);
    }
}

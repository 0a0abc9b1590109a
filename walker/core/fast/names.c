/* Naming a method follows five pointers, each into memory that only the kernel can safely read. So
 * names are kept, by a key that no other method ever has. For methods not yet known, each pointer
 * is followed in many frames at once, so that one system call copies them all. */
#include "walker/core/fast/caches.h"
#include "walker/core/hotspot/stubs.h"

/* Most names are shorter than this, and so are most line tables. */
#define LIKELY_TEXT 96

/* Few interrupted pcs recur. Some stubs have names that were made at run time, and may be freed. */
static uint64_t key_outside_java(const struct sf_vm *vm, const struct sf_frame *frame)
{
    if (frame->kind == SF_FRAME_GAP ||
        (frame->kind == SF_FRAME_NATIVE && (frame->flags & SF_FRAME_INTERRUPTED)))
        return 0;
    if (frame->kind == SF_FRAME_STUB && sf_synthetic_stub_name(frame->stub_name))
        return sf_hash_word(frame->stub_name);
    uint64_t address = frame->kind == SF_FRAME_STUB ? frame->stub_name : sf_pc_inside(frame);
    const struct sf_module *module = sf_module_at(vm->modules, address);
    if (!module)
        return 0;
    /* A library's symbols may come some time after the library. */
    uint64_t library = sf_hash_word(module->fingerprint + module->function_count) + frame->kind;
    return sf_hash_word(sf_hash_word(library) + address);
}

/* HotSpot never gives a jmethodID to a method of another name. The Method is there in case the
 * frame is false, and what was taken for its id is another's. */
SF_USUAL uint64_t sf_names_key(const struct sf_walker *walker, const struct sf_frame *frame)
{
    if (!frame->method)
        return key_outside_java(&walker->vm, frame);
    return frame->method_id ? sf_hash_word(sf_hash_word(frame->method) + frame->method_id) : 0;
}

static struct sf_cached_names *pair_of(struct sf_fast_walker *fast, uint64_t key)
{
    return fast->named[key % (SF_CACHED_NAMES / 2)];
}

static struct sf_cached_names *find_names(struct sf_fast_walker *fast, uint64_t key)
{
    struct sf_cached_names *names = pair_of(fast, key);
    names += names->key != key;
    return key && names->key == key ? names : NULL;
}

/* Each name in turn, with its terminator. */
static bool pack_text(struct sf_fast_walker *fast, const struct sf_description *description,
                      struct sf_cached_names *names)
{
    const char *const parts[] = {description->class_name, description->name, description->signature,
                                 description->file, description->module};
    size_t size = 0;
    if (sizeof fast->text - fast->text_used < UINT16_MAX) {
        memset(fast->named, 0, sizeof fast->named);
        fast->text_used = 0;
    }
    names->text = fast->text_used;
    for (size_t i = 0; i < SF_COUNT_OF(parts); i++) {
        size_t length = strlen(parts[i]) + 1;
        if (size + length > UINT16_MAX)
            return false;
        memcpy(fast->text + names->text + size, parts[i], length);
        size += length;
        names->ends[i] = (uint16_t)size;
    }
    fast->text_used += (uint32_t)size;
    return true;
}

SF_RARE static void learn_names(struct sf_fast_walker *fast, uint64_t key, uint64_t pool,
                                const struct sf_description *description)
{
    struct sf_cached_names names = {.key = key, .pool = pool};
    if (!pool) {
        names.module_offset = (uint32_t)description->module_offset;
        names.symbol_offset = (uint32_t)description->symbol_offset;
    }
    if (description->module_offset > UINT32_MAX || !pack_text(fast, description, &names))
        return;
    struct sf_cached_names *pair = pair_of(fast, key);
    if (pair[0].key != key)
        pair[1] = pair[0];
    pair[0] = names;
}

SF_INLINE void copy_names(const struct sf_fast_walker *fast, const struct sf_cached_names *names,
                          struct sf_text_buffer *room, struct sf_description *description)
{
    const uint16_t *ends = names->ends;
    char *text = memcpy(room->next, fast->text + names->text, ends[4]);
    room->next += ends[4];
    *description = (struct sf_description){.class_name = text,
                                           .name = text + ends[0],
                                           .signature = text + ends[1],
                                           .file = text + ends[2],
                                           .module = text + ends[3]};
}

/* A redefinition keeps the jmethodID, and may change the source file. It changes the pool too. */
SF_USUAL void sf_fast_describe(struct sf_walker *walker, const struct sf_frame *frame,
                               struct sf_text_buffer *room, struct sf_description *description)
{
    struct sf_fast_walker *fast = sf_fast_of(walker);
    uint64_t key = sf_names_key(walker, frame);
    const struct sf_cached_names *names = find_names(fast, key);
    struct sf_source source =
        key && frame->method ? sf_fast_source(fast, frame) : (struct sf_source){0};
    if (!names || (frame->method && names->pool != source.pool) ||
        names->ends[4] > room->end - room->next) {
        sf_describe_into(walker, frame, SF_DETAIL_ALL, room, description);
        if (key && !room->is_full && sf_is_named(frame, description, SF_DETAIL_ALL))
            learn_names(fast, key, source.pool, description);
        return;
    }
    copy_names(fast, names, room, description);
    description->line = source.line;
    if (!frame->method) {
        description->module_offset = names->module_offset;
        description->symbol_offset = names->symbol_offset;
    }
}

static uint64_t member_of(const struct sf_vm *vm, enum sf_field field, const struct sf_lead *lead)
{
    return lead->is_mapped ? sf_load_field(vm, field, lead->const_method)
                           : sf_follow(vm, field, lead->const_method);
}

/* A cached Method is announced too, since the reference will read it through the view. */
void sf_follow_to_pools(struct sf_fast_walker *fast, struct sf_lead *leads, size_t count,
                        bool wants_lines)
{
    const struct sf_vm *vm = &fast->reference.vm;
    uint64_t header = sf_vm_offset(vm, SF_CONST_METHOD_SIZE);
    for (struct sf_lead *lead = leads; lead < leads + count; lead++) {
        struct sf_method method = {0};
        sf_expect(fast, lead->frame->method, sf_vm_offset(vm, SF_METHOD_CONST), SF_WORD_SIZE);
        lead->is_mapped = sf_fast_mapped_method(fast, lead->frame->method, &method);
        lead->const_method = method.const_method;
    }
    for (struct sf_lead *lead = leads; lead < leads + count; lead++) {
        if (!lead->is_mapped)
            lead->const_method = sf_follow(vm, SF_METHOD_CONST, lead->frame->method);
        sf_expect(fast, lead->const_method, 0, header);
    }
    for (struct sf_lead *lead = leads; lead < leads + count; lead++) {
        uint64_t constant = lead->const_method;
        lead->pool = member_of(vm, SF_CONST_METHOD_POOL, lead);
        sf_expect(fast, lead->pool, 0, sf_vm_offset(vm, SF_POOL_SIZE));
        /* Pruning reads the bytecode. The line table follows the last one. */
        if ((lead->frame->flags & SF_FRAME_APPROXIMATE) && lead->frame->bci >= 0)
            sf_expect(fast, constant, header + (uint64_t)lead->frame->bci, 1);
        if (wants_lines)
            sf_expect(fast, constant, header + member_of(vm, SF_CONST_METHOD_CODE_SIZE, lead),
                      LIKELY_TEXT);
    }
}

static uint64_t expect_slot(struct sf_fast_walker *fast, uint64_t pool, uint64_t index)
{
    uint64_t offset = sf_vm_offset(&fast->reference.vm, SF_POOL_SIZE) + index * SF_WORD_SIZE;
    uint64_t slot = pool && index ? pool + offset : 0;
    sf_expect(fast, slot, 0, SF_WORD_SIZE);
    return slot;
}

static void expect_symbol_in(struct sf_fast_walker *fast, uint64_t slot)
{
    uint64_t symbol;
    if (slot && sf_read_word(&fast->reference.vm.memory, slot, &symbol))
        sf_expect(fast, symbol, 0, LIKELY_TEXT);
}

SF_RARE static void announce_names(struct sf_fast_walker *fast, struct sf_lead *leads, size_t count,
                                   enum sf_detail detail)
{
    const struct sf_vm *vm = &fast->reference.vm;
    struct sf_lead *end = leads + count;
    sf_follow_to_pools(fast, leads, count, detail == SF_DETAIL_ALL);
    for (struct sf_lead *lead = leads; lead < end; lead++) {
        lead->slots[0] = expect_slot(fast, lead->pool, member_of(vm, SF_CONST_METHOD_NAME, lead));
        if (detail != SF_DETAIL_NAMES)
            lead->slots[1] =
                expect_slot(fast, lead->pool, member_of(vm, SF_CONST_METHOD_SIGNATURE, lead));
    }
    for (struct sf_lead *lead = leads; lead < end; lead++) {
        lead->holder = sf_follow(vm, SF_POOL_HOLDER, lead->pool);
        sf_expect(fast, lead->holder, sf_vm_offset(vm, SF_KLASS_NAME), SF_WORD_SIZE);
        if (detail != SF_DETAIL_NAMES)
            lead->slots[2] =
                expect_slot(fast, lead->pool, sf_follow(vm, SF_POOL_SOURCE_FILE, lead->pool));
        expect_symbol_in(fast, lead->slots[0]);
        expect_symbol_in(fast, lead->slots[1]);
    }
    for (struct sf_lead *lead = leads; lead < end; lead++) {
        sf_expect(fast, sf_follow(vm, SF_KLASS_NAME, lead->holder), 0, LIKELY_TEXT);
        if (detail == SF_DETAIL_ALL)
            expect_symbol_in(fast, lead->slots[2]);
    }
}

SF_USUAL void sf_prefetch_names(struct sf_walker *walker, const struct sf_frame *frames,
                                size_t count, enum sf_detail detail)
{
    struct sf_fast_walker *fast = sf_fast_of(walker);
    struct sf_lead leads[SF_FRAMES_PER_BATCH];
    uint64_t keys[SF_FRAMES_PER_BATCH];
    size_t unknown = 0;
    count = count < SF_FRAMES_PER_BATCH ? count : SF_FRAMES_PER_BATCH;
    for (size_t i = 0; i < count; i++) {
        keys[i] = detail == SF_DETAIL_ALL ? sf_names_key(walker, &frames[i]) : 0;
        __builtin_prefetch(pair_of(fast, keys[i]));
    }
    for (size_t i = 0; i < count; i++) {
        const struct sf_cached_names *names = keys[i] ? find_names(fast, keys[i]) : NULL;
        if (names)
            sf_prefetch((uintptr_t)fast->text + names->text, names->ends[4]);
        else if (frames[i].method && (i == 0 || frames[i].method != frames[i - 1].method))
            leads[unknown++] = (struct sf_lead){.frame = &frames[i]};
    }
    if (unknown > 0)
        announce_names(fast, leads, unknown, detail);
}

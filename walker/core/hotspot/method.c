#include "walker/core/hotspot/method.h"

#include "walker/core/hotspot/line_table.h"

#include <string.h>

enum {
    MAX_COMPARED_NAME = 128,
    ACC_NATIVE = 0x100,
};

bool sf_method_read(const struct sf_vm *vm, uint64_t address, struct sf_method *method)
{
    uint64_t size;
    if (!sf_vm_read(vm, SF_METHOD_CONST, address, &method->const_method) ||
        !sf_vm_read(vm, SF_CONST_METHOD_CODE_SIZE, method->const_method, &size))
        return false;
    method->bytecodes.start = method->const_method + sf_vm_offset(vm, SF_CONST_METHOD_SIZE);
    method->bytecodes.end = method->bytecodes.start + size;
    return true;
}

bool sf_method_is_native(const struct sf_vm *vm, uint64_t address)
{
    uint64_t flags;
    return sf_vm_read(vm, SF_METHOD_ACCESS_FLAGS, address, &flags) && (flags & ACC_NATIVE);
}

/* Follows the constant pool index in `field` of `object` to its Symbol. */
static bool read_pool_symbol(const struct sf_vm *vm, uint64_t pool, enum sf_field field,
                             uint64_t object, uint64_t *slot, uint64_t *symbol)
{
    uint64_t index;
    uint64_t length;
    if (!sf_vm_read(vm, field, object, &index) || !sf_vm_read(vm, SF_POOL_LENGTH, pool, &length) ||
        index == 0 || index >= length)
        return false;
    *slot = pool + sf_vm_offset(vm, SF_POOL_SIZE) + index * SF_WORD_SIZE;
    return sf_read_word(&vm->memory, *slot, symbol);
}

static bool read_holder(const struct sf_vm *vm, uint64_t const_method, uint64_t *pool,
                        uint64_t *holder)
{
    return sf_vm_read(vm, SF_CONST_METHOD_POOL, const_method, pool) &&
           sf_vm_read(vm, SF_POOL_HOLDER, *pool, holder);
}

bool sf_method_names(const struct sf_vm *vm, const struct sf_method *method,
                     struct sf_method_symbols *symbols)
{
    *symbols = (struct sf_method_symbols){0};
    return read_holder(vm, method->const_method, &symbols->pool, &symbols->holder) &&
           sf_vm_read(vm, SF_KLASS_NAME, symbols->holder, &symbols->class_name) &&
           read_pool_symbol(vm, symbols->pool, SF_CONST_METHOD_NAME, method->const_method,
                            &symbols->name_slot, &symbols->name);
}

bool sf_method_symbols(const struct sf_vm *vm, const struct sf_method *method,
                       struct sf_method_symbols *symbols)
{
    if (!sf_method_names(vm, method, symbols) ||
        !read_pool_symbol(vm, symbols->pool, SF_CONST_METHOD_SIGNATURE, method->const_method,
                          &symbols->signature_slot, &symbols->signature))
        return false;

    /* A class need not have a source file. */
    bool in_pool = sf_vm_has(vm, SF_POOL_SOURCE_FILE);
    if (!read_pool_symbol(vm, symbols->pool, in_pool ? SF_POOL_SOURCE_FILE : SF_KLASS_SOURCE_FILE,
                          in_pool ? symbols->pool : symbols->holder, &symbols->file_slot,
                          &symbols->file))
        symbols->file = 0;
    return true;
}

int32_t sf_method_line(const struct sf_vm *vm, const struct sf_method *method, int32_t bci)
{
    /* A compiled method's entry counts as its first bytecode. */
    uint32_t wanted = bci == -1 ? 0 : (uint32_t)bci;
    uint64_t flags;
    uint64_t words;
    if (wanted >= method->bytecodes.end - method->bytecodes.start ||
        !sf_vm_read(vm, SF_CONST_METHOD_FLAGS, method->const_method, &flags) ||
        !sf_vm_read(vm, SF_CONST_METHOD_WORDS, method->const_method, &words) ||
        !(flags & vm->facts.has_line_table_flag))
        return 0;
    struct sf_stream table = {&vm->memory, method->bytecodes.end,
                              method->const_method + words * SF_WORD_SIZE, vm->facts.excluded_bytes,
                              false};
    return sf_search_line_table(&table, wanted, sf_stream_byte);
}

uint64_t sf_method_id(const struct sf_vm *vm, uint64_t address)
{
    uint64_t const_method;
    uint64_t pool;
    uint64_t holder;
    uint64_t number;
    uint64_t ids;
    uint64_t count;
    uint64_t id;
    /* The holder's table starts with its length. */
    if (sf_vm_read(vm, SF_METHOD_CONST, address, &const_method) &&
        read_holder(vm, const_method, &pool, &holder) &&
        sf_vm_read(vm, SF_CONST_METHOD_ID_NUMBER, const_method, &number) &&
        sf_vm_read(vm, SF_KLASS_METHOD_IDS, holder, &ids) && ids &&
        sf_read_word(&vm->memory, ids, &count) && number < count &&
        sf_read_word(&vm->memory, ids + (number + 1) * SF_WORD_SIZE, &id))
        return id;
    return 0;
}

bool sf_method_is_current(const struct sf_vm *vm, const struct sf_method *method)
{
    uint64_t pool;
    uint64_t holder;
    uint64_t holders_pool;
    return read_holder(vm, method->const_method, &pool, &holder) &&
           sf_vm_read(vm, SF_KLASS_POOL, holder, &holders_pool) && holders_pool == pool;
}

bool sf_symbol_text(const struct sf_vm *vm, uint64_t symbol, struct sf_range *text)
{
    uint64_t length;
    if (!sf_vm_read(vm, SF_SYMBOL_LENGTH, symbol, &length))
        return false;
    /* Where it shares a word with the reference count, the length is the upper half. */
    if (vm->layout.fields[SF_SYMBOL_LENGTH].width > sizeof(uint16_t))
        length >>= 16;
    text->start = symbol + sf_vm_offset(vm, SF_SYMBOL_BODY);
    text->end = text->start + (length & UINT16_MAX);
    return true;
}

bool sf_symbol_equals(const struct sf_vm *vm, uint64_t symbol, const char *text)
{
    char actual[MAX_COMPARED_NAME];
    size_t length = strlen(text);
    struct sf_range range;
    return symbol && length < sizeof actual && sf_symbol_text(vm, symbol, &range) &&
           range.end - range.start == length && sf_read(&vm->memory, range.start, actual, length) &&
           memcmp(actual, text, length) == 0;
}

bool sf_method_is(const struct sf_vm *vm, uint64_t address, const char *class_name,
                  const char *name)
{
    struct sf_method method;
    struct sf_method_symbols symbols;
    return sf_method_read(vm, address, &method) && sf_method_names(vm, &method, &symbols) &&
           sf_symbol_equals(vm, symbols.name, name) &&
           sf_symbol_equals(vm, symbols.class_name, class_name);
}

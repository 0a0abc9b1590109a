/* If a word points to a Method, captures it with what gives its name: ConstMethod, ConstantPool,
 * Klass and Symbols. Its jmethodID is captured too, by which profilers know it. */
#include "corpus/capture/capturer.h"

#include "walker/api/hotspot.h"

enum {
    SHARED_VTABLES_SPAN = 64 << 10,
    MAX_CONST_METHOD_WORDS = 1 << 18,
    MAX_METHODS = 1 << 16,
};

static void keep_symbol(struct sf_capturer *capturer, uint64_t symbol, bool is_file_name)
{
    struct sf_range text;
    if (!symbol || !sf_first_visit(capturer, SF_VISITED_SYMBOL, symbol) ||
        !sf_symbol_text(&capturer->vm, symbol, &text))
        return;
    size_t size = sf_capture_read(capturer, (struct sf_range){symbol, text.end});
    size_t header = text.start - symbol;
    if (is_file_name && size > header && !sf_pack_writer_is_raw(capturer->writer))
        sf_scrub_path(capturer->scratch.items + header, size - header);
    sf_pack_add_memory(capturer->writer, symbol, capturer->scratch.items, size);
}

void sf_keep_symbol(struct sf_capturer *capturer, uint64_t symbol)
{
    keep_symbol(capturer, symbol, false);
}

static void keep_metadata(struct sf_capturer *capturer, uint64_t address, uint64_t size)
{
    if (size > SF_MAX_BLOB_SIZE)
        return;
    sf_keep(capturer, sf_range_of(address, size));
    sf_capture_check(capturer, sf_scrub_allow_near(&capturer->scrub, sf_range_of(address, size)));
}

/* Other memory can hold a pointer to a ConstMethod too. A Method's vtable is in libjvm or, in a
 * class data archive, next to that of its constant pool. */
static bool has_method_vtable(const struct sf_vm *vm, uint64_t vtable, uint64_t pool)
{
    uint64_t pool_vtable;
    if (sf_module_at(vm->modules, vtable))
        return true;
    return sf_read_word(&vm->memory, pool, &pool_vtable) && pool_vtable != vtable &&
           vtable - pool_vtable + SHARED_VTABLES_SPAN < 2 * (uint64_t)SHARED_VTABLES_SPAN;
}

static bool read_method(const struct sf_vm *vm, uint64_t address, struct sf_method *method,
                        struct sf_method_symbols *symbols, uint64_t *words)
{
    uint64_t vtable;
    uint64_t pointer;
    return sf_read_word(&vm->memory, address, &vtable) && sf_may_be_pointer(vtable) &&
           sf_vm_read(vm, SF_METHOD_CONST, address, &pointer) && sf_may_be_pointer(pointer) &&
           sf_vm_read(vm, SF_CONST_METHOD_POOL, pointer, &pointer) && sf_may_be_pointer(pointer) &&
           has_method_vtable(vm, vtable, pointer) && sf_method_read(vm, address, method) &&
           sf_vm_read(vm, SF_CONST_METHOD_WORDS, method->const_method, words) &&
           *words <= MAX_CONST_METHOD_WORDS &&
           method->bytecodes.end <= method->const_method + *words * SF_WORD_SIZE &&
           sf_method_symbols(vm, method, symbols);
}

/* An InstanceKlass and its ConstantPool point at each other. After redefinition, an old pool still
 * points at the class, but only the new pool is pointed at. */
static bool is_class_of_pool(const struct sf_capturer *capturer, uint64_t holder, uint64_t pool)
{
    const struct sf_memory *memory = &capturer->vm.memory;
    uint64_t current;
    uint64_t owner;
    return sf_read_word(memory, holder + capturer->class_pool_offset, &current) &&
           (current == pool ||
            (sf_vm_read(&capturer->vm, SF_POOL_HOLDER, current, &owner) && owner == holder));
}

/* The class's table of ids starts with its length. Where an id is a pointer, it points at the
 * address of the method's newest version, which is returned; else 0. */
static uint64_t keep_method_id(struct sf_capturer *capturer, uint64_t address,
                               const struct sf_method *method, uint64_t holder)
{
    const struct sf_vm *vm = &capturer->vm;
    uint64_t table, length, number, newest;
    if (!sf_vm_read(vm, SF_KLASS_METHOD_IDS, holder, &table) || !table ||
        !sf_read_word(&vm->memory, table, &length) || length > MAX_METHODS ||
        !sf_vm_read(vm, SF_CONST_METHOD_ID_NUMBER, method->const_method, &number))
        return 0;
    sf_keep(capturer, sf_range_of(table, SF_WORD_SIZE));
    if (number < length)
        sf_keep(capturer, sf_range_of(table + (number + 1) * SF_WORD_SIZE, SF_WORD_SIZE));
    uint64_t id = sf_method_id(vm, address);
    if (!id || !vm->facts.method_ids_are_pointers || !sf_read_word(&vm->memory, id, &newest) ||
        (newest != address && sf_method_id(vm, newest) != id))
        return 0;
    sf_keep(capturer, sf_range_of(id, SF_WORD_SIZE));
    return newest;
}

void sf_keep_method(struct sf_capturer *capturer, uint64_t address)
{
    const struct sf_vm *vm = &capturer->vm;
    struct sf_method method;
    struct sf_method_symbols symbols;
    uint64_t words;
    if (!sf_may_be_pointer(address) || !sf_first_visit(capturer, SF_VISITED_METHOD, address) ||
        !read_method(vm, address, &method, &symbols, &words) ||
        !is_class_of_pool(capturer, symbols.holder, symbols.pool))
        return;

    if (sf_first_visit(capturer, SF_VISITED_CLASS, symbols.pool)) {
        keep_metadata(capturer, symbols.holder, capturer->class_size);
        keep_metadata(capturer, symbols.pool, sf_vm_offset(vm, SF_POOL_SIZE));
        sf_keep_symbol(capturer, symbols.class_name);
        if (symbols.file) {
            sf_keep(capturer, sf_range_of(symbols.file_slot, SF_WORD_SIZE));
            keep_symbol(capturer, symbols.file, true);
        }
    }
    keep_metadata(capturer, method.const_method, words * SF_WORD_SIZE);
    keep_metadata(capturer, address, sf_vm_offset(vm, SF_METHOD_SIZE));
    sf_keep(capturer, sf_range_of(symbols.name_slot, SF_WORD_SIZE));
    sf_keep(capturer, sf_range_of(symbols.signature_slot, SF_WORD_SIZE));
    sf_keep_symbol(capturer, symbols.name);
    sf_keep_symbol(capturer, symbols.signature);
    sf_keep_method(capturer, keep_method_id(capturer, address, &method, symbols.holder));
}

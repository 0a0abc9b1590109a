#include "replay/guest/method_ids.h"

#include "corpus/pack/format.h"

#include <stdlib.h>
#include <string.h>

struct search {
    struct sf_method_ids *ids;
    const struct sf_vm *vm;
    bool out_of_memory;
};

void sf_method_ids_deinit(struct sf_method_ids *ids)
{
    sf_map_deinit(&ids->made_ids);
    free(ids->methods.items);
    sf_map_deinit(&ids->tables);
    sf_map_deinit(&ids->by_id);
}

/* Capture stores each Method by itself, so each starts a piece. */
static void find_method(void *context, uint64_t address, const uint8_t *bytes, size_t size)
{
    (void)bytes;
    struct search *search = context;
    const struct sf_vm *vm = search->vm;
    uint64_t whole = sf_vm_offset(vm, SF_METHOD_SIZE);
    struct sf_method method;
    struct sf_method_symbols symbols;
    uint64_t number, table, length;
    if ((size != whole && (size > whole || (address + size) % SF_PACK_LINE)) ||
        !sf_method_read(vm, address, &method) || !sf_method_names(vm, &method, &symbols) ||
        !sf_vm_read(vm, SF_CONST_METHOD_ID_NUMBER, method.const_method, &number) ||
        !sf_vm_read(vm, SF_KLASS_METHOD_IDS, symbols.holder, &table) || !table)
        return;
    struct sf_held_method held = {address, symbols.holder, (uint16_t)number,
                                  sf_method_is_current(vm, &method),
                                  !sf_read_word(&vm->memory, table, &length)};
    search->out_of_memory |= !sf_array_push(&search->ids->methods, held);
}

static bool measure_tables(struct sf_method_ids *ids)
{
    for (size_t i = 0; i < ids->methods.count; i++) {
        const struct sf_held_method *method = &ids->methods.items[i];
        const uint64_t *length = sf_map_find(&ids->tables, method->holder);
        if (method->lacks_table && (!length || *length <= method->number) &&
            !sf_map_put(&ids->tables, method->holder, method->number + 1))
            return false;
    }
    return true;
}

static uint64_t table_address(const struct sf_method_ids *ids, uint64_t index)
{
    return ids->made + offsetof(struct sf_made_ids, tables) + index * SF_WORD_SIZE;
}

/* A table starts with its length. A class whose table finds no room keeps SF_MAX_MADE_IDS. */
static void make_tables(struct sf_method_ids *ids, const struct sf_vm *vm,
                        const struct sf_address_space *space)
{
    struct sf_made_ids *made = sf_space_at(space, ids->made);
    memset(made->tables, 0, ids->table_words * SF_WORD_SIZE);
    ids->table_words = 0;
    for (size_t i = 0; i < ids->tables.capacity; i++) {
        struct sf_map_entry *entry = &ids->tables.entries[i];
        if (!entry->used)
            continue;
        uint64_t length = entry->value;
        uint64_t member = entry->key + sf_vm_offset(vm, SF_KLASS_METHOD_IDS);
        uint64_t *pointer = member % SF_WORD_SIZE ? NULL : sf_space_at(space, member);
        entry->value = SF_MAX_MADE_IDS;
        if (!pointer || length >= SF_MAX_MADE_IDS - ids->table_words)
            continue;
        entry->value = ids->table_words;
        made->tables[ids->table_words] = length;
        *pointer = table_address(ids, ids->table_words);
        ids->table_words += 1 + length;
    }
}

/* 0 if there is no room. */
static uint64_t make_id(struct sf_method_ids *ids, struct sf_made_ids *made,
                        const struct sf_held_method *method)
{
    uint64_t table = *sf_map_find(&ids->tables, method->holder);
    const uint64_t *known = sf_map_find(&ids->made_ids, method->address);
    uint64_t index = known ? *known : ids->made_ids.count;
    if (table == SF_MAX_MADE_IDS || index == SF_MAX_MADE_IDS ||
        !sf_map_put(&ids->made_ids, method->address, index))
        return 0;
    made->ids[index] = method->address;
    return made->tables[table + 1 + method->number] = ids->made + index * SF_WORD_SIZE;
}

static bool index_methods(struct sf_method_ids *ids, const struct sf_vm *vm,
                          struct sf_made_ids *made, bool are_current)
{
    for (size_t i = 0; i < ids->methods.count; i++) {
        const struct sf_held_method *method = &ids->methods.items[i];
        if (method->is_current != are_current)
            continue;
        uint64_t id =
            method->lacks_table ? make_id(ids, made, method) : sf_method_id(vm, method->address);
        if (id && !sf_map_put(&ids->by_id, id, method->address))
            return false;
    }
    return true;
}

bool sf_method_ids_write(struct sf_method_ids *ids, const struct sf_pack *pack,
                         const struct sf_vm *vm, const struct sf_address_space *space,
                         struct sf_ranges *held)
{
    ids->methods.count = 0;
    sf_map_clear(&ids->tables);
    sf_map_clear(&ids->by_id);
    struct search search = {ids, vm, false};
    sf_pack_visit_memory(pack, find_method, &search);
    if (search.out_of_memory || !measure_tables(ids))
        return false;
    make_tables(ids, vm, space);
    /* A method's old versions share its place in the table, which HotSpot gives to the newest. */
    struct sf_made_ids *made = sf_space_at(space, ids->made);
    if (!index_methods(ids, vm, made, false) || !index_methods(ids, vm, made, true))
        return false;
    return !ids->table_words ||
           (sf_array_push(held, sf_range_of(ids->made, ids->made_ids.count * SF_WORD_SIZE)) &&
            sf_array_push(held,
                          sf_range_of(table_address(ids, 0), ids->table_words * SF_WORD_SIZE)));
}

uint64_t sf_method_of_id(const struct sf_method_ids *ids, uint64_t id)
{
    const uint64_t *method = sf_map_find(&ids->by_id, id);
    return method ? *method : 0;
}

#include "corpus/pack/modules.h"

#include "corpus/pack/format.h"

#include <stdlib.h>
#include <string.h>

void sf_pack_modules_deinit(struct sf_pack_modules *modules)
{
    for (size_t i = 0; i < modules->all.count; i++) {
        free(modules->all.items[i].rows.items);
        free(modules->all.items[i].functions.items);
        free(modules->all.items[i].variables.items);
    }
    free(modules->all.items);
    free(modules->rules.items);
    free(modules->selected.items);
    free(modules->wanted.items);
    free(modules->loaded_items);
}

static const char *get_name(struct sf_byte_reader *body, const struct sf_strings *strings)
{
    const char *name = sf_get_string(body, strings);
    return name ? name : "";
}

static struct sf_symbol get_symbol(struct sf_byte_reader *body, const struct sf_strings *strings)
{
    struct sf_symbol symbol;
    symbol.start = sf_get_u32(body);
    symbol.size = sf_get_u32(body);
    symbol.name = get_name(body, strings);
    return symbol;
}

static bool decode_module(struct sf_pack_modules *modules, struct sf_byte_reader *body,
                          const struct sf_strings *strings)
{
    if (modules->all.count == SF_PACK_MAX_MODULES) {
        sf_byte_reader_fail(body);
        return true;
    }
    if (!sf_array_push(&modules->all, (struct sf_pack_module){0}))
        return false;
    struct sf_pack_module *added = &modules->all.items[modules->all.count - 1];
    struct sf_module *module = &added->module;
    uint64_t *const addresses[] = {&module->base,     &module->start,      &module->code_start,
                                   &module->code_end, &module->data_start, &module->data_end,
                                   &module->end};
    uint64_t previous = 0;
    module->name = get_name(body, strings);
    for (size_t i = 0; i < SF_COUNT_OF(addresses); i++)
        *addresses[i] = sf_get_delta(body, &previous);
    for (uint64_t left = sf_get_number(body); left > 0 && !body->failed; left--)
        if (!sf_array_push(&added->variables, get_symbol(body, strings)))
            return false;
    return true;
}

static struct sf_location get_location(struct sf_byte_reader *body)
{
    struct sf_location location;
    location.kind = (uint8_t)sf_get_at_most(body, SF_LOCATION_SLOT);
    location.base = (uint8_t)sf_get_at_most(body, SF_BASE_CALLER_SP);
    location.offset = sf_get_i32(body);
    location.addend = (int16_t)sf_unzigzag(sf_get_at_most(body, UINT16_MAX));
    return location;
}

static bool decode_rule(struct sf_pack_modules *modules, struct sf_byte_reader *body)
{
    struct sf_rule rule = {.kind = (uint32_t)sf_get_at_most(body, SF_RULE_SIGNAL)};
    rule.caller_sp = get_location(body);
    rule.return_address = get_location(body);
    size_t count = sf_get_at_most(body, SF_MAX_PRESERVED);
    for (size_t i = 0; i < count; i++)
        rule.preserved[i] = get_location(body);
    return sf_array_push(&modules->rules, rule);
}

static bool decode_row(struct sf_pack_modules *modules, struct sf_pack_module *module,
                       struct sf_byte_reader *body)
{
    uint64_t start = sf_get_delta(body, &modules->row_end);
    modules->row_end += sf_get_u32(body);
    uint32_t rule = sf_get_u32(body);
    if (start > UINT32_MAX || modules->row_end > UINT32_MAX || rule >= modules->rules.count)
        sf_byte_reader_fail(body);
    return sf_array_push(&module->rows,
                         (struct sf_unwind_row){(uint32_t)start, (uint32_t)modules->row_end, rule});
}

bool sf_pack_modules_decode(struct sf_pack_modules *modules, uint64_t tag,
                            struct sf_byte_reader *body, const struct sf_strings *strings)
{
    if (tag == SF_ENTRY_MODULE)
        return decode_module(modules, body, strings);
    if (tag == SF_ENTRY_RULE)
        return decode_rule(modules, body);
    uint64_t id = sf_get_number(body);
    if (id >= modules->all.count) {
        sf_byte_reader_fail(body);
        return true;
    }
    struct sf_pack_module *module = &modules->all.items[id];
    return tag == SF_ENTRY_ROW ? decode_row(modules, module, body)
                               : sf_array_push(&module->functions, get_symbol(body, strings));
}

/* Rows and symbols both begin with their start. */
static int compare_starts(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static int compare_modules(const void *left, const void *right)
{
    uint64_t a = ((const struct sf_module *)left)->start;
    uint64_t b = ((const struct sf_module *)right)->start;
    return (a > b) - (a < b);
}

static void sort_by_start(void *items, size_t count, size_t item_size)
{
    if (count > 1)
        qsort(items, count, item_size, compare_starts);
}

bool sf_pack_modules_index(struct sf_pack_modules *modules)
{
    for (size_t i = 0; i < modules->all.count; i++) {
        struct sf_pack_module *from = &modules->all.items[i];
        sort_by_start(from->rows.items, from->rows.count, sizeof *from->rows.items);
        sort_by_start(from->functions.items, from->functions.count, sizeof *from->functions.items);
        from->module.rows = from->rows.items;
        from->module.row_count = from->rows.count;
        from->module.rules = modules->rules.items;
        from->module.rule_count = modules->rules.count;
        from->module.functions = from->functions.items;
        from->module.function_count = from->functions.count;
        from->module.variables = from->variables.items;
        from->module.variable_count = from->variables.count;
    }
    modules->loaded_items = calloc(modules->all.count + 1, sizeof *modules->loaded_items);
    modules->loaded.items = modules->loaded_items;
    return modules->loaded_items && sf_id_set_reserve(&modules->selected, modules->all.count + 1) &&
           sf_id_set_reserve(&modules->wanted, modules->all.count + 1);
}

void sf_pack_modules_select(struct sf_pack_modules *modules, struct sf_byte_reader *cursor)
{
    struct sf_id_set *wanted = &modules->wanted;
    sf_get_id_set(cursor, modules->all.count, wanted);
    size_t size = wanted->count * sizeof *wanted->items;
    if (memcmp(wanted->items, modules->selected.items, size) == 0)
        return;
    memcpy(modules->selected.items, wanted->items, size);
    size_t count = 0;
    for (size_t id = 0; (id = sf_id_set_next(wanted, id)) != SIZE_MAX; id++)
        modules->loaded_items[count++] = modules->all.items[id].module;
    qsort(modules->loaded_items, count, sizeof *modules->loaded_items, compare_modules);
    modules->loaded.count = count;
}

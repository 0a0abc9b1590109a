#include "corpus/pack/natives.h"

#include "corpus/pack/format.h"

#include <stdlib.h>
#include <string.h>

void sf_natives_deinit(struct sf_natives *natives)
{
    for (size_t i = 0; i < natives->all.count; i++) {
        free(natives->all.items[i].rows.items);
        free(natives->all.items[i].functions.items);
        free(natives->all.items[i].variables.items);
    }
    free(natives->all.items);
    free(natives->rules.items);
    free(natives->shown.items);
    free(natives->wanted.items);
    free(natives->loaded_items);
}

static const char *get_name(struct sf_cursor *body, const struct sf_strings *strings)
{
    const char *name = sf_get_string(body, strings);
    return name ? name : "";
}

static struct sf_symbol get_symbol(struct sf_cursor *body, const struct sf_strings *strings)
{
    struct sf_symbol symbol;
    symbol.start = sf_get_u32(body);
    symbol.size = sf_get_u32(body);
    symbol.name = get_name(body, strings);
    return symbol;
}

static bool decode_module(struct sf_natives *natives, struct sf_cursor *body,
                          const struct sf_strings *strings)
{
    if (natives->all.count == SF_PACK_MAX_MODULES) {
        sf_cursor_fail(body);
        return true;
    }
    if (!sf_array_push(&natives->all, (struct sf_pack_module){0}))
        return false;
    struct sf_pack_module *added = &natives->all.items[natives->all.count - 1];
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

static struct sf_location get_location(struct sf_cursor *body)
{
    struct sf_location location;
    location.kind = (uint8_t)sf_get_at_most(body, SF_LOCATION_SLOT);
    location.base = (uint8_t)sf_get_at_most(body, SF_BASE_CALLER_SP);
    location.offset = sf_get_i32(body);
    location.addend = (int16_t)sf_unzigzag(sf_get_at_most(body, UINT16_MAX));
    return location;
}

static bool decode_rule(struct sf_natives *natives, struct sf_cursor *body)
{
    struct sf_rule rule = {.kind = (uint32_t)sf_get_at_most(body, SF_RULE_SIGNAL)};
    rule.caller_sp = get_location(body);
    rule.return_address = get_location(body);
    size_t count = sf_get_at_most(body, SF_MAX_PRESERVED);
    for (size_t i = 0; i < count; i++)
        rule.preserved[i] = get_location(body);
    return sf_array_push(&natives->rules, rule);
}

static bool decode_row(struct sf_natives *natives, struct sf_pack_module *module,
                       struct sf_cursor *body)
{
    uint64_t start = sf_get_delta(body, &natives->row_end);
    natives->row_end += sf_get_u32(body);
    uint32_t rule = sf_get_u32(body);
    if (start > UINT32_MAX || natives->row_end > UINT32_MAX || rule >= natives->rules.count)
        sf_cursor_fail(body);
    return sf_array_push(&module->rows,
                         (struct sf_unwind_row){(uint32_t)start, (uint32_t)natives->row_end, rule});
}

bool sf_natives_decode(struct sf_natives *natives, uint64_t tag, struct sf_cursor *body,
                       const struct sf_strings *strings)
{
    if (tag == SF_ENTRY_MODULE)
        return decode_module(natives, body, strings);
    if (tag == SF_ENTRY_RULE)
        return decode_rule(natives, body);
    uint64_t id = sf_get_number(body);
    if (id >= natives->all.count) {
        sf_cursor_fail(body);
        return true;
    }
    struct sf_pack_module *module = &natives->all.items[id];
    return tag == SF_ENTRY_ROW ? decode_row(natives, module, body)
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

bool sf_natives_index(struct sf_natives *natives)
{
    for (size_t i = 0; i < natives->all.count; i++) {
        struct sf_pack_module *from = &natives->all.items[i];
        sort_by_start(from->rows.items, from->rows.count, sizeof *from->rows.items);
        sort_by_start(from->functions.items, from->functions.count, sizeof *from->functions.items);
        from->module.rows = from->rows.items;
        from->module.row_count = from->rows.count;
        from->module.rules = natives->rules.items;
        from->module.rule_count = natives->rules.count;
        from->module.functions = from->functions.items;
        from->module.function_count = from->functions.count;
        from->module.variables = from->variables.items;
        from->module.variable_count = from->variables.count;
    }
    natives->loaded_items = calloc(natives->all.count + 1, sizeof *natives->loaded_items);
    natives->loaded.items = natives->loaded_items;
    return natives->loaded_items && sf_id_set_reserve(&natives->shown, natives->all.count + 1) &&
           sf_id_set_reserve(&natives->wanted, natives->all.count + 1);
}

void sf_natives_show(struct sf_natives *natives, struct sf_cursor *cursor)
{
    struct sf_id_set *wanted = &natives->wanted;
    sf_get_id_set(cursor, natives->all.count, wanted);
    size_t size = wanted->count * sizeof *wanted->items;
    if (memcmp(wanted->items, natives->shown.items, size) == 0)
        return;
    memcpy(natives->shown.items, wanted->items, size);
    size_t count = 0;
    for (size_t id = 0; (id = sf_id_set_next(wanted, id)) != SIZE_MAX; id++)
        natives->loaded_items[count++] = natives->all.items[id].module;
    qsort(natives->loaded_items, count, sizeof *natives->loaded_items, compare_modules);
    natives->loaded.count = count;
}

#include "walker/image/unwind_builder.h"

#include "walker/core/base/memory.h"

#include <string.h>

void sf_unwind_builder_deinit(struct sf_unwind_builder *builder)
{
    sf_map_deinit(&builder->rule_by_hash);
}

static bool intern(struct sf_unwind_builder *builder, const struct sf_rule *rule, uint32_t *index)
{
    uint32_t words[sizeof *rule / sizeof(uint32_t)];
    memcpy(words, rule, sizeof words);
    uint64_t hash = 0;
    for (size_t i = 0; i < SF_COUNT_OF(words); i++)
        hash += sf_hash_word(words[i] + ((uint64_t)i << 32));

    struct sf_unwind_table *table = builder->table;
    const uint64_t *known = sf_map_find(&builder->rule_by_hash, hash);
    if (known && memcmp(&table->rules.items[*known], rule, sizeof *rule) == 0) {
        *index = (uint32_t)*known;
        return true;
    }
    *index = (uint32_t)table->rules.count;
    return sf_array_push(&table->rules, *rule) && sf_map_put(&builder->rule_by_hash, hash, *index);
}

bool sf_unwind_add(struct sf_unwind_builder *builder, uint64_t start, uint64_t end,
                   const struct sf_rule *rule)
{
    struct sf_unwind_table *table = builder->table;
    struct sf_unwind_row row = {(uint32_t)start, (uint32_t)end, 0};
    if (rule->kind == SF_RULE_NONE || start >= end || end > UINT32_MAX)
        return true;
    if (!sf_array_reserve(&table->rows, 1))
        return false;
    struct sf_unwind_row *rows = table->rows.items;
    size_t place = table->rows.count;
    while (place > 0 && rows[place - 1].start >= end)
        place--;
    if (place > 0 && rows[place - 1].end > start)
        return true;
    if (!intern(builder, rule, &row.rule))
        return false;

    if (place > 0 && rows[place - 1].end == start && rows[place - 1].rule == row.rule) {
        rows[place - 1].end = row.end;
    } else {
        memmove(rows + place + 1, rows + place, (table->rows.count++ - place) * sizeof row);
        rows[place] = row;
    }
    return true;
}

struct sf_rule sf_rule_of_leaf(enum sf_arch arch, int32_t depth)
{
    const struct sf_arch_info *info = sf_arch_info(arch);
    struct sf_rule rule = {.kind = SF_RULE_CALLER};
    if (arch == SF_ARCH_X86_64) {
        rule.caller_sp = sf_in_register(info->sp, depth + SF_WORD_SIZE);
        rule.return_address = sf_in_slot(SF_BASE_CALLER_SP, -SF_WORD_SIZE);
    } else {
        rule.caller_sp = sf_in_register(info->sp, depth);
        rule.return_address = sf_in_register(info->link, 0);
    }
    for (unsigned i = 0; i < info->preserved_count; i++)
        rule.preserved[i].kind = SF_LOCATION_SAME;
    return rule;
}

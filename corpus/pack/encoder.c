#include "corpus/pack/encoder.h"

#include "corpus/pack/format.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* If no symbol gives a function's bounds, this many adjoining unwind rows on each side are stored.
 */
enum {
    NEIGHBOUR_ROWS = 16
};

static void intern_table_deinit(struct sf_intern_table *table)
{
    sf_map_deinit(&table->ids);
    free(table->ends.items);
    free(table->bodies.items);
}

void sf_encoder_deinit(struct sf_encoder *encoder)
{
    free(encoder->out.items);
    free(encoder->body.items);
    free(encoder->string_body.items);
    intern_table_deinit(&encoder->strings);
    intern_table_deinit(&encoder->modules);
    intern_table_deinit(&encoder->rules);
    sf_map_deinit(&encoder->latest);
    free(encoder->latest_bytes.items);
    free(encoder->seen_pieces.items);
    free(encoder->constant_pieces.items);
    sf_map_deinit(&encoder->module_ids);
    sf_map_deinit(&encoder->module_parts);
    free(encoder->seen_modules.items);
}

static bool check(struct sf_encoder *encoder, bool allocated)
{
    encoder->out.failed |= !allocated;
    return !encoder->out.failed;
}

/* The number of the entry with this body, which is written if it is new. Empties `body`. */
static size_t intern(struct sf_encoder *encoder, struct sf_intern_table *table, unsigned tag,
                     struct sf_buffer *body)
{
    if (!check(encoder, !body->failed))
        return 0;
    uint64_t key = (uint64_t)body->count << 32 | crc32_z(0, body->items, body->count);
    for (const uint64_t *id; (id = sf_map_find(&table->ids, key)); key++) {
        size_t start = *id > 0 ? table->ends.items[*id - 1] : 0;
        if (table->ends.items[*id] - start == body->count &&
            memcmp(table->bodies.items + start, body->items, body->count) == 0) {
            body->count = 0;
            return *id;
        }
    }
    size_t id = table->ends.count;
    sf_put_bytes(&table->bodies, body->items, body->count);
    check(encoder, !table->bodies.failed && sf_array_push(&table->ends, table->bodies.count) &&
                       sf_map_put(&table->ids, key, id));
    sf_put_entry(&encoder->out, tag, body);
    return id;
}

static void put_string(struct sf_encoder *encoder, const char *text)
{
    size_t reference = 0;
    if (text) {
        sf_put_bytes(&encoder->string_body, text, strlen(text) + 1);
        reference = 1 + intern(encoder, &encoder->strings, SF_ENTRY_STRING, &encoder->string_body);
    }
    sf_put_number(&encoder->body, reference);
}

/* Pieces */

static bool is_small_change(const uint8_t *before, const uint8_t *after, size_t size)
{
    size_t changed = 0;
    for (size_t i = 0; i < size; i++)
        changed += before[i] != after[i];
    return changed <= size / 16;
}

/* Writes a piece, as a patch to `old` (piece number `old_id`) where that is not NULL. */
static void put_piece(struct sf_encoder *encoder, uint64_t address, const uint8_t *bytes,
                      size_t size, const uint8_t *old, size_t old_id)
{
    uint8_t patch[SF_PACK_LINE];
    if (old) {
        for (size_t i = 0; i < size; i++)
            patch[i] = bytes[i] ^ old[i];
        sf_put_number(&encoder->body, encoder->piece_count - old_id);
    } else {
        sf_put_number(&encoder->body, 0);
        sf_put_delta(&encoder->body, &encoder->piece_end, address);
        encoder->piece_end += size;
    }
    sf_put_bytes(&encoder->body, old ? patch : bytes, size);
    sf_put_entry(&encoder->out, SF_ENTRY_PIECE, &encoder->body);
}

struct latest_piece {
    uint64_t address;
    uint32_t size;
    uint32_t id;
};

/* The number of a piece with these bytes: the newest at that place if they match, or a new one. */
static size_t piece_id(struct sf_encoder *encoder, uint64_t address, const uint8_t *bytes,
                       size_t size)
{
    struct sf_buffer *store = &encoder->latest_bytes;
    struct latest_piece fresh = {address, (uint32_t)size, (uint32_t)encoder->piece_count};
    struct latest_piece old = {0};
    uint64_t key = address ^ (uint64_t)size << 52;
    const uint64_t *offset = sf_map_find(&encoder->latest, key);
    if (offset)
        memcpy(&old, store->items + *offset, sizeof old);

    if (offset && old.address == address && old.size == size) {
        uint8_t *old_bytes = store->items + *offset + sizeof old;
        if (memcmp(old_bytes, bytes, size) == 0)
            return old.id;
        bool patch = is_small_change(old_bytes, bytes, size);
        put_piece(encoder, address, bytes, size, patch ? old_bytes : NULL, old.id);
        memcpy(store->items + *offset, &fresh, sizeof fresh);
        memcpy(old_bytes, bytes, size);
    } else {
        put_piece(encoder, address, bytes, size, NULL, 0);
        size_t start = store->count;
        sf_put_bytes(store, &fresh, sizeof fresh);
        sf_put_bytes(store, bytes, size);
        check(encoder, !store->failed && sf_map_put(&encoder->latest, key, start));
    }
    return encoder->piece_count++;
}

void sf_encode_memory(struct sf_encoder *encoder, uint64_t address, const uint8_t *bytes,
                      size_t size, bool is_constant)
{
    while (size > 0 && !encoder->out.failed) {
        size_t room = SF_PACK_LINE - address % SF_PACK_LINE;
        size_t part = size < room ? size : room;
        size_t id = piece_id(encoder, address, bytes, part);
        check(encoder, sf_id_set_add(&encoder->seen_pieces, id) &&
                           (!is_constant || sf_id_set_add(&encoder->constant_pieces, id)));
        address += part;
        bytes += part;
        size -= part;
    }
}

/* Modules */

static void put_symbol(struct sf_encoder *encoder, const struct sf_symbol *symbol)
{
    sf_put_number(&encoder->body, symbol->start);
    sf_put_number(&encoder->body, symbol->size);
    put_string(encoder, symbol->name);
}

void sf_encode_module(struct sf_encoder *encoder, const struct sf_module *module)
{
    const uint64_t addresses[] = {module->base,     module->start,      module->code_start,
                                  module->code_end, module->data_start, module->data_end,
                                  module->end};
    uint64_t previous = 0;
    put_string(encoder, module->name);
    for (size_t i = 0; i < SF_COUNT_OF(addresses); i++)
        sf_put_delta(&encoder->body, &previous, addresses[i]);
    sf_put_number(&encoder->body, module->variable_count);
    for (size_t i = 0; i < module->variable_count; i++)
        put_symbol(encoder, &module->variables[i]);
    size_t id = intern(encoder, &encoder->modules, SF_ENTRY_MODULE, &encoder->body);
    check(encoder, sf_id_set_add(&encoder->seen_modules, id) &&
                       sf_map_put(&encoder->module_ids, module->start, id));
}

enum module_part {
    PART_ROW,
    PART_FUNCTION,
    PART_NAMELESS_CODE,
};

static bool is_new_part(struct sf_encoder *encoder, uint64_t module_id, enum module_part part,
                        uint32_t offset)
{
    uint64_t key = module_id << 34 | (uint64_t)part << 32 | offset;
    return !sf_map_find(&encoder->module_parts, key) &&
           check(encoder, sf_map_put(&encoder->module_parts, key, 0));
}

static void put_location(struct sf_buffer *body, struct sf_location location)
{
    sf_put_number(body, location.kind);
    sf_put_number(body, location.base);
    sf_put_signed(body, location.offset);
    sf_put_signed(body, location.addend);
}

static size_t rule_id(struct sf_encoder *encoder, const struct sf_rule *rule)
{
    sf_put_number(&encoder->body, rule->kind);
    put_location(&encoder->body, rule->caller_sp);
    put_location(&encoder->body, rule->return_address);
    sf_put_number(&encoder->body, SF_MAX_PRESERVED);
    for (size_t i = 0; i < SF_MAX_PRESERVED; i++)
        put_location(&encoder->body, rule->preserved[i]);
    return intern(encoder, &encoder->rules, SF_ENTRY_RULE, &encoder->body);
}

static void put_row(struct sf_encoder *encoder, uint64_t module_id, const struct sf_row *row)
{
    if (row->rule.kind == SF_RULE_NONE ||
        !is_new_part(encoder, module_id, PART_ROW, (uint32_t)row->start))
        return;
    size_t rule = rule_id(encoder, &row->rule);
    sf_put_number(&encoder->body, module_id);
    sf_put_delta(&encoder->body, &encoder->row_end, row->start);
    sf_put_number(&encoder->body, row->end - row->start);
    sf_put_number(&encoder->body, rule);
    sf_put_entry(&encoder->out, SF_ENTRY_ROW, &encoder->body);
    encoder->row_end = row->end;
}

static struct sf_row row_at(const struct sf_module *module, uint64_t offset)
{
    return sf_module_row(module, NULL, module->base + offset);
}

static void put_rows(struct sf_encoder *encoder, const struct sf_module *module, uint64_t module_id,
                     struct sf_range offsets)
{
    for (uint64_t at = offsets.start; at < offsets.end;) {
        struct sf_row row = row_at(module, at);
        put_row(encoder, module_id, &row);
        at = row.end;
    }
}

/* The offsets of the rows around this one, up to the first code that has none. */
static struct sf_range rows_around(const struct sf_module *module, uint64_t offset)
{
    struct sf_range offsets = {offset, offset};
    struct sf_row row;
    for (unsigned i = 0;
         i <= NEIGHBOUR_ROWS && (row = row_at(module, offsets.end)).rule.kind != SF_RULE_NONE;
         i++) {
        offsets.start = i == 0 ? row.start : offsets.start;
        offsets.end = row.end;
    }
    for (unsigned i = 0; i < NEIGHBOUR_ROWS && offsets.end > offset &&
                         (row = row_at(module, offsets.start - 1)).rule.kind != SF_RULE_NONE;
         i++)
        offsets.start = row.start;
    return offsets;
}

void sf_encode_function(struct sf_encoder *encoder, const struct sf_module *module,
                        uint64_t address)
{
    const uint64_t *known_id = sf_map_find(&encoder->module_ids, module->start);
    uint64_t offset = address - module->base;
    if (!known_id || offset > UINT32_MAX)
        return;
    uint64_t module_id = *known_id;
    const struct sf_symbol *function = sf_module_function(module, address);
    if (!function && is_new_part(encoder, module_id, PART_NAMELESS_CODE, (uint32_t)offset))
        put_rows(encoder, module, module_id, rows_around(module, offset));
    if (!function || !is_new_part(encoder, module_id, PART_FUNCTION, function->start))
        return;
    sf_put_number(&encoder->body, module_id);
    put_symbol(encoder, function);
    sf_put_entry(&encoder->out, SF_ENTRY_FUNCTION, &encoder->body);
    put_rows(encoder, module, module_id,
             (struct sf_range){function->start, (uint64_t)function->start + function->size});
}

/* Snapshots */

static void put_answer(struct sf_encoder *encoder, const struct sf_answer *answer)
{
    struct sf_buffer *body = &encoder->body;
    sf_put_number(body, answer->source);
    sf_put_signed(body, answer->status);
    sf_put_number(body, answer->flags);
    put_string(encoder, answer->note);
    sf_put_number(body, answer->frame_count);
    uint64_t pc = 0;
    uint64_t sp = 0;
    for (size_t i = 0; i < answer->frame_count; i++) {
        const struct sf_answer_frame *frame = &answer->frames[i];
        put_string(encoder, frame->name);
        sf_put_delta(body, &pc, frame->pc);
        sf_put_delta(body, &sp, frame->sp);
        sf_put_signed(body, frame->bci);
        sf_put_signed(body, frame->line);
        sf_put_number(body, frame->flags);
    }
}

void sf_encode_snapshot(struct sf_encoder *encoder, const struct sf_snapshot *snapshot)
{
    struct sf_buffer *body = &encoder->body;
    const struct sf_registers *registers = &snapshot->thread.registers;
    sf_put_id_set(body, &encoder->seen_pieces);
    sf_put_id_set(body, &encoder->seen_modules);
    sf_put_number(body, snapshot->tid);
    sf_put_number(body, snapshot->thread.java_thread);
    sf_put_number(body, snapshot->stack_end);
    sf_put_number(body, registers->pc);
    sf_put_number(body, registers->known);
    for (unsigned i = 0; i < SF_REGISTER_COUNT; i++)
        if (sf_register_known(registers, i))
            sf_put_number(body, registers->value[i]);
    put_string(encoder, snapshot->thread_name);
    put_string(encoder, snapshot->label);
    put_string(encoder, snapshot->details);
    sf_put_number(body, snapshot->answer_count);
    for (size_t i = 0; i < snapshot->answer_count; i++)
        put_answer(encoder, &snapshot->answers[i]);
    sf_put_entry(&encoder->out, SF_ENTRY_SNAPSHOT, body);

    check(encoder, sf_id_set_copy(&encoder->seen_pieces, &encoder->constant_pieces));
    sf_id_set_clear(&encoder->seen_modules);
    sf_map_clear(&encoder->module_ids);
}

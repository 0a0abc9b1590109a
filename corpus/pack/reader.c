#include "corpus/pack/reader.h"

#include "corpus/pack/description.h"
#include "corpus/pack/entries.h"
#include "corpus/pack/format.h"
#include "corpus/pack/modules.h"
#include "corpus/pack/pieces.h"
#include "walker/api/base.h"

#include <json.h>
#include <stdlib.h>
#include <string.h>

struct stored_snapshot {
    struct sf_byte_reader body;
    size_t piece_limit;
};

struct sf_pack {
    uint8_t *entries; /* strings, pieces and stored snapshots point into these */
    bool started, ended, raw;
    json_object *description;
    size_t description_size;
    const char *description_text;
    struct sf_strings strings;
    struct sf_pieces pieces;
    struct sf_pack_modules modules;
    SF_ARRAY(struct stored_snapshot) stored;

    struct sf_target target;
    struct sf_snapshot current;
    /* Loading decodes every snapshot once, so these have room for any of them. */
    SF_ARRAY(struct sf_answer) answers;
    SF_ARRAY(struct sf_answer_frame) frames;
};

static bool decode_answer(struct sf_pack *pack, struct sf_byte_reader *body)
{
    struct sf_answer answer = {.source = (enum sf_source)sf_get_at_most(body, INT32_MAX)};
    answer.status = sf_get_i32(body);
    answer.flags = sf_get_u32(body);
    answer.note = sf_get_string(body, &pack->strings);
    answer.frame_count = sf_get_at_most(body, body->left / 6); /* a frame has six numbers */
    if (!sf_array_reserve(&pack->frames, answer.frame_count + 1))
        return false;
    uint64_t pc = 0;
    uint64_t sp = 0;
    for (size_t i = 0; i < answer.frame_count; i++) {
        struct sf_answer_frame *frame = &pack->frames.items[pack->frames.count++];
        frame->name = sf_get_string(body, &pack->strings);
        frame->pc = sf_get_delta(body, &pc);
        frame->sp = sf_get_delta(body, &sp);
        frame->bci = sf_get_i32(body);
        frame->line = sf_get_i32(body);
        frame->flags = sf_get_u32(body);
    }
    return sf_array_push(&pack->answers, answer);
}

/* Decodes what follows a snapshot's two sets into pack->current. False if memory ran out. */
static bool decode_snapshot(struct sf_pack *pack, struct sf_byte_reader *body)
{
    struct sf_snapshot *snapshot = &pack->current;
    struct sf_registers *registers = &snapshot->thread.registers;
    snapshot->tid = sf_get_number(body);
    snapshot->thread.java_thread = sf_get_number(body);
    snapshot->stack_end = sf_get_number(body);
    registers->pc = sf_get_number(body);
    registers->known = sf_get_u32(body);
    for (unsigned i = 0; i < SF_REGISTER_COUNT; i++)
        registers->value[i] = sf_register_known(registers, i) ? sf_get_number(body) : 0;
    snapshot->thread_name = sf_get_string(body, &pack->strings);
    snapshot->label = sf_get_string(body, &pack->strings);
    snapshot->details = sf_get_string(body, &pack->strings);

    pack->answers.count = 0;
    pack->frames.count = 0;
    for (uint64_t left = sf_get_number(body); left > 0 && !body->failed; left--)
        if (!decode_answer(pack, body))
            return false;
    for (size_t i = 0, first = 0; i < pack->answers.count; i++) {
        pack->answers.items[i].frames = pack->frames.items + first;
        first += pack->answers.items[i].frame_count;
    }
    snapshot->answers = pack->answers.items;
    snapshot->answer_count = pack->answers.count;
    return true;
}

static bool load_snapshot(struct sf_pack *pack, struct sf_byte_reader *body)
{
    struct stored_snapshot stored = {*body, pack->pieces.all.count};
    sf_get_id_set(body, stored.piece_limit, NULL);
    sf_get_id_set(body, pack->modules.all.count, NULL);
    return decode_snapshot(pack, body) && sf_array_push(&pack->stored, stored);
}

static bool load_string(struct sf_pack *pack, struct sf_byte_reader *body)
{
    if (body->left == 0 || body->at[body->left - 1] != '\0')
        sf_byte_reader_fail(body);
    return sf_array_push(&pack->strings, (const char *)body->at);
}

static void load_description(struct sf_pack *pack, struct sf_byte_reader *body)
{
    pack->description_size += body->left;
    if (pack->description_size > SF_PACK_MAX_DESCRIPTION ||
        !sf_description_merge(pack->description, (const char *)body->at, body->left))
        sf_byte_reader_fail(body);
}

static bool fail_newer(struct sf_error *error, const char *what, uint64_t number)
{
    return sf_fail(error, "the pack needs a newer Surefoot: it has %s %llu", what,
                   (unsigned long long)number);
}

static bool load_start(struct sf_pack *pack, struct sf_byte_reader *body, struct sf_error *error)
{
    uint64_t arch = sf_get_number(body);
    if (arch > SF_ARCH_AARCH64)
        return fail_newer(error, "architecture", arch);
    pack->target.arch = (enum sf_arch)arch;
    pack->raw = sf_get_number(body) & SF_PACK_FLAG_RAW;
    uint64_t address_bits = body->left ? sf_get_number(body) : 0;
    pack->modules.loaded.address_bits = address_bits < 64 ? (unsigned)address_bits : 0;
    pack->started = true;
    return true;
}

/* A malformed entry fails its cursor; any other failure fills `error`. */
static bool load_entry(struct sf_pack *pack, uint64_t tag, struct sf_byte_reader *body,
                       struct sf_error *error)
{
    switch (tag) {
    case SF_ENTRY_START:
        return load_start(pack, body, error);
    case SF_ENTRY_DESCRIPTION:
        load_description(pack, body);
        return true;
    case SF_ENTRY_STRING:
        return load_string(pack, body) || sf_fail_no_memory(error);
    case SF_ENTRY_PIECE:
        return sf_pieces_decode(&pack->pieces, body) || sf_fail_no_memory(error);
    case SF_ENTRY_MODULE:
    case SF_ENTRY_RULE:
    case SF_ENTRY_ROW:
    case SF_ENTRY_FUNCTION:
        return sf_pack_modules_decode(&pack->modules, tag, body, &pack->strings) ||
               sf_fail_no_memory(error);
    case SF_ENTRY_SNAPSHOT:
        return load_snapshot(pack, body) || sf_fail_no_memory(error);
    case SF_ENTRY_END:
        pack->ended = true;
        return true;
    default:
        return tag >= SF_ENTRY_FIRST_OPTIONAL || fail_newer(error, "an entry of kind", tag);
    }
}

static bool load(struct sf_pack *pack, struct sf_byte_reader entries, struct sf_error *error)
{
    pack->description = json_object_new_object();
    if (!pack->description)
        return sf_fail_no_memory(error);
    for (size_t number = 0; entries.left > 0; number++) {
        struct sf_byte_reader body;
        uint64_t tag = sf_get_entry(&entries, &body);
        if (tag == 0 || pack->ended || pack->started == (tag == SF_ENTRY_START))
            sf_byte_reader_fail(&body);
        if (!body.failed && !load_entry(pack, tag, &body, error))
            return false;
        if (body.failed)
            return sf_fail(error, "the pack is damaged: entry %zu is malformed", number);
    }
    if (!pack->ended && pack->stored.count == 0)
        return sf_fail(error, "the pack is truncated before its first snapshot");
    pack->description_text = json_object_to_json_string_ext(
        pack->description, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
    return (pack->description_text && sf_pieces_index(&pack->pieces) &&
            sf_pack_modules_index(&pack->modules)) ||
           sf_fail_no_memory(error);
}

struct sf_pack *sf_pack_open_entries(struct sf_buffer entries, struct sf_error *error)
{
    struct sf_pack *pack = calloc(1, sizeof *pack);
    if (!pack) {
        free(entries.items);
        sf_fail_no_memory(error);
        return NULL;
    }
    pack->entries = entries.items;
    pack->target.memory = (struct sf_memory){sf_pieces_read, &pack->pieces};
    pack->target.modules = &pack->modules.loaded;
    if (!load(pack, (struct sf_byte_reader){entries.items, entries.count, false}, error)) {
        sf_pack_close(pack);
        return NULL;
    }
    if (pack->stored.count > 0)
        sf_pack_switch(pack, 0);
    return pack;
}

void sf_pack_close(struct sf_pack *pack)
{
    if (!pack)
        return;
    free(pack->entries);
    json_object_put(pack->description);
    free((void *)pack->strings.items);
    sf_pieces_deinit(&pack->pieces);
    sf_pack_modules_deinit(&pack->modules);
    free(pack->stored.items);
    free(pack->answers.items);
    free(pack->frames.items);
    free(pack);
}

size_t sf_pack_count(const struct sf_pack *pack)
{
    return pack->stored.count;
}

bool sf_pack_is_cut_off(const struct sf_pack *pack)
{
    return !pack->ended;
}

bool sf_pack_is_raw(const struct sf_pack *pack)
{
    return pack->raw;
}

const char *sf_pack_description(const struct sf_pack *pack)
{
    return pack->description_text;
}

const struct sf_target *sf_pack_target(struct sf_pack *pack)
{
    return &pack->target;
}

const struct sf_snapshot *sf_pack_switch(struct sf_pack *pack, size_t index)
{
    struct stored_snapshot stored = pack->stored.items[index];
    sf_pieces_select(&pack->pieces, &stored.body, stored.piece_limit);
    sf_pack_modules_select(&pack->modules, &stored.body);
    decode_snapshot(pack, &stored.body);
    return &pack->current;
}

void sf_pack_track_reads(struct sf_pack *pack, struct sf_read_set *reads)
{
    if (reads)
        *reads = (struct sf_read_set){.is_complete = true};
    pack->pieces.reads = reads;
}

bool sf_pack_reads_are_unchanged(const struct sf_pack *pack, const struct sf_read_set *reads)
{
    bool sees_all = reads->is_complete;
    for (size_t i = 0; i < reads->count; i++)
        sees_all &= sf_id_set_has(&pack->pieces.visible, reads->pieces[i]);
    return sees_all;
}

void sf_pack_visit_memory(const struct sf_pack *pack, sf_piece_visitor *visit, void *context)
{
    for (size_t id = 0; (id = sf_id_set_next(&pack->pieces.visible, id)) != SIZE_MAX; id++) {
        const struct sf_piece *piece = &pack->pieces.all.items[id];
        visit(context, piece->address, piece->bytes, piece->size);
    }
}

void sf_pack_visit_all_memory(const struct sf_pack *pack, sf_piece_visitor *visit, void *context)
{
    for (size_t id = 0; id < pack->pieces.all.count; id++) {
        const struct sf_piece *piece = &pack->pieces.all.items[id];
        visit(context, piece->address, piece->bytes, piece->size);
    }
}

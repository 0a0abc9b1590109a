#include "corpus/pack/select.h"

#include "walker/api/base.h"

#include <string.h>

struct copy {
    struct sf_pack_writer *writer;
    const struct sf_modules *modules;
    uint64_t address_mask;
};

/* A pack's unwind rules are shared by all its snapshots. Copy only those of the functions that this
 * snapshot points into. */
static void copy_function(const struct copy *copy, uint64_t word)
{
    const struct sf_modules *modules = copy->modules;
    word &= copy->address_mask;
    if (modules->count == 0 || word < modules->items[0].start ||
        word > modules->items[modules->count - 1].end)
        return;
    /* A call may be a function's last instruction. */
    for (uint64_t back = 0; back <= 1; back++) {
        const struct sf_module *module = sf_module_at(modules, word - back);
        if (module)
            sf_pack_add_function(copy->writer, module, word - back);
    }
}

static void copy_piece(void *context, uint64_t address, const uint8_t *bytes, size_t size)
{
    const struct copy *copy = context;
    sf_pack_add_memory(copy->writer, address, bytes, size);
    for (size_t at = (0 - address) % SF_WORD_SIZE; at + SF_WORD_SIZE <= size; at += SF_WORD_SIZE) {
        uint64_t word;
        memcpy(&word, bytes + at, sizeof word);
        copy_function(copy, word);
    }
}

bool sf_pack_copy_snapshot(struct sf_pack *pack, const struct sf_snapshot *snapshot,
                           struct sf_pack_writer *writer, struct sf_error *error)
{
    if (sf_pack_is_raw(pack) && !sf_pack_writer_is_raw(writer))
        return sf_fail(error, "a raw snapshot cannot be copied into a scrubbed pack");
    const struct sf_target *target = sf_pack_target(pack);
    struct copy copy = {writer, target->modules, sf_target_arch_info(target)->address_mask};
    for (size_t i = 0; i < copy.modules->count; i++)
        sf_pack_add_module(writer, &copy.modules->items[i]);
    sf_pack_visit_memory(pack, copy_piece, &copy);
    copy_function(&copy, snapshot->thread.registers.pc);
    for (unsigned i = 0; i < SF_REGISTER_COUNT; i++)
        copy_function(&copy, snapshot->thread.registers.value[i]);
    return sf_pack_add_snapshot(writer, snapshot, error);
}

bool sf_pack_select(struct sf_pack *pack, const size_t *indices, size_t count, const char *path,
                    struct sf_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (indices[i] >= sf_pack_count(pack))
            return sf_fail(error, "there is no snapshot %zu: the pack has %zu", indices[i],
                           sf_pack_count(pack));
    struct sf_pack_options options = {.arch = sf_pack_target(pack)->arch,
                                      .address_bits = sf_target_address_bits(sf_pack_target(pack)),
                                      .raw = sf_pack_is_raw(pack),
                                      .compact = true,
                                      .description = sf_pack_description(pack)};
    struct sf_pack_writer *writer = sf_pack_writer_create(path, &options, error);
    bool written = writer != NULL;
    for (size_t i = 0; written && i < count; i++)
        written = sf_pack_copy_snapshot(pack, sf_pack_switch(pack, indices[i]), writer, error);
    written = written && sf_pack_writer_finish(writer, error);
    sf_pack_writer_destroy(writer);
    return written;
}

#include "corpus/pack/writer.h"

#include "corpus/pack/blocks.h"
#include "corpus/pack/description.h"
#include "corpus/pack/encoder.h"
#include "corpus/pack/format.h"
#include "walker/api/base.h"

#include <errno.h>
#include <fcntl.h>
#include <json.h>
#include <stdlib.h>
#include <string.h>

struct sf_pack_writer {
    struct sf_block_writer blocks;
    struct sf_encoder encoder;
    size_t count;
    size_t description_size;
    bool raw;
    bool stopped; /* by a failure or by the end; `reason` says which */
    struct sf_error reason;
};

static bool write_entries(struct sf_pack_writer *writer, bool last, struct sf_error *error)
{
    struct sf_encoder *encoder = &writer->encoder;
    if (encoder->out.failed)
        return sf_fail_no_memory(error);
    if (encoder->piece_count > SF_PACK_MAX_PIECES ||
        encoder->modules.ends.count > SF_PACK_MAX_MODULES)
        return sf_fail(error, "the pack is too large: the limit is %d pieces and %d modules",
                       SF_PACK_MAX_PIECES, SF_PACK_MAX_MODULES);
    return sf_block_write(&writer->blocks, encoder->out.items, encoder->out.count, last, error);
}

/* Entries refer to earlier ones, so nothing may follow a block that was not written. */
static bool flush(struct sf_pack_writer *writer, bool last, struct sf_error *error)
{
    if (!writer->stopped)
        writer->stopped = !write_entries(writer, last, &writer->reason);
    writer->encoder.out.count = 0;
    if (writer->stopped)
        *error = writer->reason;
    return !writer->stopped;
}

struct sf_pack_writer *sf_pack_writer_create(const char *path,
                                             const struct sf_pack_options *options,
                                             struct sf_error *error)
{
    struct sf_pack_writer *writer = calloc(1, sizeof *writer);
    if (!writer) {
        sf_fail_no_memory(error);
        return NULL;
    }
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, options->raw ? 0600 : 0666);
    if (file < 0) {
        sf_fail(error, "cannot create %s: %s", path, strerror(errno));
        free(writer);
        return NULL;
    }
    writer->raw = options->raw;
    struct sf_encoder *encoder = &writer->encoder;
    sf_put_number(&encoder->body, options->arch);
    sf_put_number(&encoder->body, options->raw ? SF_PACK_FLAG_RAW : 0);
    sf_put_number(&encoder->body, options->address_bits);
    sf_put_entry(&encoder->out, SF_ENTRY_START, &encoder->body);
    if (sf_block_writer_init(&writer->blocks, file, options->compact, error) &&
        sf_pack_writer_describe(writer, options->description ? options->description : "{}", error))
        return writer;
    sf_pack_writer_destroy(writer);
    return NULL;
}

bool sf_pack_writer_finish(struct sf_pack_writer *writer, struct sf_error *error)
{
    sf_put_entry(&writer->encoder.out, SF_ENTRY_END, &writer->encoder.body);
    if (!flush(writer, true, error))
        return false;
    writer->stopped = true;
    sf_fail(&writer->reason, "the pack is already finished");
    return true;
}

void sf_pack_writer_destroy(struct sf_pack_writer *writer)
{
    if (!writer)
        return;
    sf_block_writer_deinit(&writer->blocks);
    sf_encoder_deinit(&writer->encoder);
    free(writer);
}

bool sf_pack_writer_describe(struct sf_pack_writer *writer, const char *json,
                             struct sf_error *error)
{
    size_t size = strlen(json);
    if (size > SF_PACK_MAX_DESCRIPTION - writer->description_size)
        return sf_fail(error, "the pack's description is longer than the limit of %d bytes",
                       SF_PACK_MAX_DESCRIPTION);
    json_object *trial = json_object_new_object();
    if (!trial)
        return sf_fail_no_memory(error);
    bool valid = sf_description_merge(trial, json, size);
    json_object_put(trial);
    if (!valid)
        return sf_fail(error, "the pack's description is not a JSON object");
    writer->description_size += size;
    sf_put_bytes(&writer->encoder.body, json, size);
    sf_put_entry(&writer->encoder.out, SF_ENTRY_DESCRIPTION, &writer->encoder.body);
    return flush(writer, false, error);
}

bool sf_pack_writer_is_raw(const struct sf_pack_writer *writer)
{
    return writer->raw;
}

size_t sf_pack_writer_count(const struct sf_pack_writer *writer)
{
    return writer->count;
}

uint64_t sf_pack_writer_file_size(const struct sf_pack_writer *writer)
{
    return writer->blocks.file_size;
}

void sf_pack_add_memory(struct sf_pack_writer *writer, uint64_t address, const void *bytes,
                        size_t size)
{
    sf_encode_memory(&writer->encoder, address, bytes, size, false);
}

void sf_pack_add_constant_memory(struct sf_pack_writer *writer, uint64_t address, const void *bytes,
                                 size_t size)
{
    sf_encode_memory(&writer->encoder, address, bytes, size, true);
}

void sf_pack_add_module(struct sf_pack_writer *writer, const struct sf_module *module)
{
    sf_encode_module(&writer->encoder, module);
}

void sf_pack_add_function(struct sf_pack_writer *writer, const struct sf_module *module,
                          uint64_t address)
{
    sf_encode_function(&writer->encoder, module, address);
}

bool sf_pack_add_snapshot(struct sf_pack_writer *writer, const struct sf_snapshot *snapshot,
                          struct sf_error *error)
{
    sf_encode_snapshot(&writer->encoder, snapshot);
    if (!flush(writer, false, error))
        return false;
    writer->count++;
    return true;
}

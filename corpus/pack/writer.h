/* Writes a pack (docs/pack-format.md). A snapshot is in the file when the call that adds it
 * returns, whatever then happens to the process. After a failure, every later call fails too. */
#ifndef SF_CORPUS_PACK_WRITER_H
#define SF_CORPUS_PACK_WRITER_H

#include "corpus/snapshot.h"
#include "walker/api/base.h"

struct sf_pack_options {
    enum sf_arch arch;
    unsigned address_bits;   /* as in struct sf_modules */
    bool raw;                /* capture skips the scrub, and the pack says so */
    bool compact;            /* compress slowly and well: for packs that are kept */
    const char *description; /* a JSON object about the JVM and the run; or NULL */
};

struct sf_pack_writer;

/* Replaces any file at `path`. Returns NULL and fills `error` on failure. */
struct sf_pack_writer *sf_pack_writer_create(const char *path,
                                             const struct sf_pack_options *options,
                                             struct sf_error *error);
/* Marks the pack as whole. Without this, it reads as cut off after its last snapshot. */
bool sf_pack_writer_finish(struct sf_pack_writer *writer, struct sf_error *error);
void sf_pack_writer_destroy(struct sf_pack_writer *writer);

/* Adds the members of a JSON object to the description, replacing those of the same name. */
bool sf_pack_writer_describe(struct sf_pack_writer *writer, const char *json,
                             struct sf_error *error);

bool sf_pack_writer_is_raw(const struct sf_pack_writer *writer);
size_t sf_pack_writer_count(const struct sf_pack_writer *writer);
uint64_t sf_pack_writer_file_size(const struct sf_pack_writer *writer);

/* The rest builds one snapshot from its parts, and scrubs nothing: sf_capture() and
 * sf_pack_copy_snapshot() are the usual ways in. sf_pack_add_snapshot() reports any failure. */

void sf_pack_add_memory(struct sf_pack_writer *writer, uint64_t address, const void *bytes,
                        size_t size);
/* For bytes that never change: they belong to every later snapshot too. */
void sf_pack_add_constant_memory(struct sf_pack_writer *writer, uint64_t address, const void *bytes,
                                 size_t size);
/* Lists a module as loaded, with its variables. */
void sf_pack_add_module(struct sf_pack_writer *writer, const struct sf_module *module);
/* Adds the symbol and unwind rows of the function at `address`, in a module already listed. */
void sf_pack_add_function(struct sf_pack_writer *writer, const struct sf_module *module,
                          uint64_t address);
/* Writes the snapshot with all that was added since the last one. */
bool sf_pack_add_snapshot(struct sf_pack_writer *writer, const struct sf_snapshot *snapshot,
                          struct sf_error *error);

#endif

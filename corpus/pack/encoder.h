/* Turns the parts of snapshots into entries, writing each distinct part once. */
#ifndef SF_CORPUS_PACK_ENCODER_H
#define SF_CORPUS_PACK_ENCODER_H

#include "corpus/pack/id_set.h"
#include "corpus/snapshot.h"
#include "walker/api/base.h"

/* Entries of one kind, numbered in the order in which they were first written. */
struct sf_intern_table {
    struct sf_map ids;     /* from a hash of the body */
    SF_ARRAY(size_t) ends; /* of each body, in `bodies` */
    struct sf_buffer bodies;
};

/* Zero-initialise one. If memory runs out anywhere, out.failed is set. */
struct sf_encoder {
    struct sf_buffer out; /* entries that are not yet in the file */
    struct sf_buffer body;
    struct sf_buffer string_body;
    struct sf_intern_table strings, modules, rules;

    struct sf_map latest;          /* from an address and size to an offset in `latest_bytes` */
    struct sf_buffer latest_bytes; /* the number, then the bytes, of the newest piece there */
    size_t piece_count;
    uint64_t piece_end;
    struct sf_id_set seen_pieces, constant_pieces;

    struct sf_map module_ids;   /* from the start address, for the snapshot in progress */
    struct sf_map module_parts; /* the rows and functions already written */
    uint64_t row_end;
    struct sf_id_set seen_modules;
};

void sf_encoder_deinit(struct sf_encoder *encoder);

void sf_encode_memory(struct sf_encoder *encoder, uint64_t address, const uint8_t *bytes,
                      size_t size, bool is_constant);
void sf_encode_module(struct sf_encoder *encoder, const struct sf_module *module);
void sf_encode_function(struct sf_encoder *encoder, const struct sf_module *module,
                        uint64_t address);
void sf_encode_snapshot(struct sf_encoder *encoder, const struct sf_snapshot *snapshot);

#endif

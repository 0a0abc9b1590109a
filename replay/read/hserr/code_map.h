/* What a log says about the code cache: where each nmethod, stub and codelet is (all called blobs
 * here), and what is inlined in it. Zero-initialise one to start. */
#ifndef SF_REPLAY_READ_HSERR_CODE_MAP_H
#define SF_REPLAY_READ_HSERR_CODE_MAP_H

#include "replay/read/hserr/bytes.h"
#include "replay/read/hserr/frame_line.h"
#include "walker/api/base.h"

/* One ScopeDesc, from a comment in [MachCode]. Those of one PcDesc follow each other, innermost
 * first. */
struct sf_log_scope {
    uint64_t address; /* of the comment's line: the PcDesc's pc is within the four bytes after it */
    const char *class_name, *name;
    int32_t bci, line;
};

struct sf_log_blob {
    struct sf_range range;
    struct sf_stack_frame frame; /* what a frame in this code looks like */
    uint64_t entry;              /* the verified entry, or a stub's start; or 0 */
    uint64_t frame_size;         /* or 0 */
    size_t first_scope, scope_count;
    size_t age; /* 0 if described at the crash; else the number of its compilation event */
};

struct sf_code_map {
    SF_ARRAY(struct sf_log_blob) blobs;
    SF_ARRAY(struct sf_log_scope) scopes;
    SF_ARRAY(struct sf_description) methods;
    struct sf_map blob_by_compile_id;
    struct sf_map method_by_address;
    struct sf_range code_cache;

    /* The parser's state. */
    size_t current; /* index of the blob being described, plus one; or 0 */
    size_t events;
    uint64_t comment_address;
    bool in_machine_code, at_entry, at_codelet;
};

void sf_code_map_deinit(struct sf_code_map *map);

/* Takes any line of the log, and keeps pointers into it. False if memory ran out. */
bool sf_code_map_read(struct sf_code_map *map, struct sf_log_bytes *bytes, char *line);

/* Each returns NULL where the log does not say. */
const struct sf_log_blob *sf_code_map_find(const struct sf_code_map *map, uint64_t address);
const struct sf_description *sf_code_map_method(const struct sf_code_map *map, uint64_t address);

bool sf_code_map_has_record(const struct sf_code_map *map, uint64_t return_address);

/* Appends a physical frame, preceded by the frames that the PcDesc at its pc inlines into it. False
 * if memory ran out. */
bool sf_code_map_add_frames(const struct sf_code_map *map, struct sf_stack_frame frame,
                            struct sf_stack *stack);

#endif

/* The native libraries of a crashed JVM, as its log shows them. Zero-initialise one to start. */
#ifndef SF_REPLAY_READ_HSERR_LIBRARIES_H
#define SF_REPLAY_READ_HSERR_LIBRARIES_H

#include "replay/read/hserr/frame_line.h"
#include "walker/api/image.h"

struct sf_log_library {
    char *path;
    const char *name;
    uint64_t base;
    uint64_t end;      /* as far as the log shows that it reaches */
    uint64_t code_end; /* of its last executable mapping; or 0 */
};

/* A word that the log explains as a symbol and an offset. */
struct sf_log_symbol {
    uint64_t address;
    const char *name;
    uint64_t offset;
};

struct sf_log_libraries {
    SF_ARRAY(struct sf_log_library) list;
    struct sf_map index_by_base;
    SF_ARRAY(struct sf_log_symbol) symbols;
    struct sf_mappings mappings; /* Linux only */
    size_t searches;             /* mappings looked at so far */
};

void sf_log_libraries_deinit(struct sf_log_libraries *libraries);

/* Each takes any line, keeps pointers into it, and returns false if memory ran out. The first reads
 * the memory map, and the second "Register to memory mapping" and "Stack slot to memory mapping".
 */
bool sf_log_libraries_read_map(struct sf_log_libraries *libraries, char *line);
bool sf_log_libraries_read_pointer(struct sf_log_libraries *libraries, char *line);

/* Gives a listed native frame its pc, if the log shows where its library is.
 * `likely_pc` is taken if it fits. Call it after reading. False if memory ran out. */
bool sf_log_libraries_place(struct sf_log_libraries *libraries, struct sf_stack_frame *frame,
                            uint64_t likely_pc);

/* Each returns NULL where the log does not say. */
struct sf_log_library *sf_log_library_named(const struct sf_log_libraries *libraries,
                                            const char *name);
const struct sf_log_library *sf_log_library_at(const struct sf_log_libraries *libraries,
                                               uint64_t address);

/* Fills in a native frame's module and what the log has of its symbol. False if it is in none. */
bool sf_log_libraries_describe(const struct sf_log_libraries *libraries, uint64_t pc,
                               struct sf_description *names);

#endif

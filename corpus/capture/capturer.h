/* What the parts of capture share. */
#ifndef SF_CORPUS_CAPTURE_CAPTURER_H
#define SF_CORPUS_CAPTURE_CAPTURER_H

#include "corpus/capture/capture.h"
#include "corpus/capture/pages.h"
#include "corpus/capture/scrub.h"
#include "corpus/ranges.h"
#include "walker/api/inspection.h"

/* Memory that may hold application data, such as a stack. What its words point to is captured
 * first; then it is scrubbed and written. */
struct sf_scrubbed_region {
    uint64_t address;
    size_t first_word; /* in sf_capturer.words */
    size_t word_count;
    bool has_int_fields;
};

struct sf_capturer {
    struct sf_pack_writer *writer;
    struct sf_pages pages;
    struct sf_vm vm;      /* reads through `pages` */
    struct sf_flow *flow; /* likewise */
    uint64_t class_size, class_pool_offset;
    bool out_of_memory;
    SF_ARRAY(uint8_t) scratch;

    struct sf_ranges variables; /* the JVM's own, read again for each snapshot */
    struct sf_range interpreter_blob;
    uint64_t stored_stubs; /* StubCodeDescs from this one on are already in the pack */

    /* The snapshot in progress. */
    struct sf_map visited;
    struct sf_scrub scrub;
    SF_ARRAY(struct sf_scrubbed_region) regions;
    SF_ARRAY(uint64_t) words;
    struct sf_ranges tracked_reads; /* what the search for frozen frames has read */
    bool saw_deoptimization;
};

/* Why an address was visited. One address can be visited once for each reason. */
enum sf_visited {
    SF_VISITED_WORD,
    SF_VISITED_BLOB,
    SF_VISITED_METHOD,
    SF_VISITED_CLASS,
    SF_VISITED_SYMBOL,
    SF_VISITED_OBJECT,
};

/* Records a failed allocation. Returns `allocated`. */
static inline bool sf_capture_check(struct sf_capturer *capturer, bool allocated)
{
    capturer->out_of_memory |= !allocated;
    return allocated;
}

/* Whether the word could point to an aligned object in user space. */
static inline bool sf_may_be_pointer(uint64_t word)
{
    return word > UINT16_MAX && word >> 52 == 0 && word % SF_WORD_SIZE == 0;
}

/* keep.c: copying the target's memory into the pack. */

bool sf_first_visit(struct sf_capturer *capturer, enum sf_visited visit, uint64_t address);
/* Reads as much as there is from the range's start into `scratch`. Returns how much. */
size_t sf_capture_read(struct sf_capturer *capturer, struct sf_range range);
void sf_keep(struct sf_capturer *capturer, struct sf_range range);
void sf_keep_constant(struct sf_capturer *capturer, struct sf_range range);
/* Keeps the range, to be scrubbed before it is written. Returns how many bytes could be read. */
size_t sf_keep_scrubbed(struct sf_capturer *capturer, struct sf_range range, bool has_int_fields);
/* Where a C string lies, with its terminator. Empty if it is unreadable. */
struct sf_range sf_string_range(const struct sf_capturer *capturer, uint64_t address);
/* The size of a type, or the offset of a member, by its VMStructs name; 0 if it is not exported. */
uint64_t sf_type_size(const struct sf_capturer *capturer, const char *name);
uint64_t sf_member_offset(const struct sf_capturer *capturer, const char *name);

/* jvm.c: what every walk of this JVM needs. */

void sf_keep_jvm_constants(struct sf_capturer *capturer);
void sf_keep_jvm_variables(struct sf_capturer *capturer);

/* code.c and metadata.c: what a word may refer to. */

void sf_keep_heap_block(struct sf_capturer *capturer, const struct sf_blob *blob, uint64_t end,
                        void (*keep)(struct sf_capturer *, struct sf_range));
void sf_keep_generated_code(struct sf_capturer *capturer, uint64_t address);
void sf_keep_native_code(struct sf_capturer *capturer, const struct sf_module *module,
                         uint64_t address, bool is_running);
/* False unless the address is that of a signal trampoline that lies in no module. */
bool sf_keep_signal_return(struct sf_capturer *capturer, uint64_t address);
/* False unless the address is in the code of a CDS archive. */
bool sf_keep_archived_stub(struct sf_capturer *capturer, uint64_t address);
void sf_keep_method(struct sf_capturer *capturer, uint64_t address);
void sf_keep_symbol(struct sf_capturer *capturer, uint64_t symbol);

/* thread.c and continuation.c: the stack, and the JVM's records of the thread. */

void sf_keep_thread(struct sf_capturer *capturer, const struct sf_snapshot *snapshot);
void sf_keep_last_deoptimization(struct sf_capturer *capturer, uint64_t java_thread);
void sf_keep_continuations(struct sf_capturer *capturer, uint64_t java_thread,
                           struct sf_range stack);

#endif

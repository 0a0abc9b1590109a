/* A subject is one pack of the corpus, behind a memory view that applies a recipe's damage and logs
 * what is read. */
#ifndef SF_FUZZ_WALK_SUBJECT_H
#define SF_FUZZ_WALK_SUBJECT_H

#include "corpus/pack/reader.h"
#include "fuzz/walk/recipe.h"
#include "walker/api/hotspot.h"

#define SF_FUZZ_FRAMES 512
#define SF_LOGGED_READS (1U << 15)

struct sf_logged_read {
    uint64_t address;
    size_t size;
};

struct sf_walked {
    struct sf_trace trace;
    struct sf_frame frames[SF_FUZZ_FRAMES];
};

struct sf_subject {
    char name[SF_MAX_PACK_NAME];
    struct sf_pack *pack;
    struct sf_target target;  /* damaged */
    struct sf_walker *walker; /* created before any damage; NULL if the pack has no JVM */
    struct sf_trace *clean;   /* for each snapshot, once it is asked for */

    const struct sf_snapshot *snapshot;
    struct sf_recipe recipe;
    struct sf_thread thread; /* damaged */
    size_t capacity;
    struct sf_range stack;          /* from the red zone to the end of what the snapshot holds */
    unsigned touches[SF_MAX_EDITS]; /* how many reads each edit has affected */
    uint64_t read_count;
    struct sf_logged_read *log; /* the first SF_LOGGED_READS; shared by all subjects */
};

/* The packs lie in $SUREFOOT_FUZZ_PACKS, or in packs/ beside the program, or in the source tree. */
size_t sf_subject_count(void);
struct sf_subject *sf_subject_at(size_t index);

/* Makes the recipe's snapshot current, with its damage and an empty log. NULL if it names none. */
struct sf_subject *sf_subject_prepare(const struct sf_recipe *recipe);

/* Replaces the damage, and empties the log but not the walker's cache. */
void sf_subject_damage(struct sf_subject *subject, const struct sf_recipe *recipe);

void sf_subject_walk(struct sf_subject *subject, struct sf_walker *walker,
                     struct sf_walked *walked);

/* The current snapshot's walk without damage. Empties the walker's cache and the log. */
const struct sf_trace *sf_subject_clean_walk(struct sf_subject *subject);

static inline size_t sf_subject_logged(const struct sf_subject *subject)
{
    return subject->read_count < SF_LOGGED_READS ? subject->read_count : SF_LOGGED_READS;
}

/* The addresses of the stack words that were read. Returns how many, up to `limit`. */
size_t sf_subject_stack_words(const struct sf_subject *subject, uint64_t *addresses, size_t limit);

#endif

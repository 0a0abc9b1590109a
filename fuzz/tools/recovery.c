/* Usage: recovery [TRIALS]. Corrupts one stack word that a walk read, in each snapshot that walks
 * to its root, TRIALS times for each kind of value. Prints how much of the stack is still found,
 * and how often a walk claims its root with a false method. Fails if that is above its goal. */
#include "fuzz/engine/random.h"
#include "fuzz/engine/target.h"
#include "fuzz/walk/subject.h"

#include <string.h>

enum corruption {
    RANDOM,
    FLIPPED_BIT,
    VALID_POINTER,
    CORRUPTION_COUNT,
};

static const struct {
    const char *name;
    double goal; /* for false roots, in percent */
} corruptions[] = {{"random value", 0.1}, {"flipped bit", 1}, {"valid pointer", 100}};

struct totals {
    double walks;
    double recovered;  /* the sum of each walk's share */
    double false_root; /* at the root, with a method that was not there */
    double lost;       /* at the root with no gap and no false method, yet a method is missing */
};

struct trial {
    struct sf_subject *subject;
    const struct sf_trace *clean;
    uint64_t *words; /* where the clean walk read the stack */
    size_t word_count;
    uint64_t random;
};

/* Java frames are compared by Method alone, since their pc and sp may differ after a gap. */
static bool is_same(const struct sf_frame *a, const struct sf_frame *b)
{
    return a->method || b->method ? a->method == b->method : a->pc == b->pc;
}

static void score(const struct sf_trace *trace, const struct sf_trace *clean, struct totals *totals)
{
    size_t next = 0;
    size_t found = 0;
    bool has_false_method = false;
    long missing_methods = 0;
    for (size_t i = 0; i < clean->count; i++)
        missing_methods += clean->frames[i].method != 0;
    for (const struct sf_frame *frame = trace->frames; frame < trace->frames + trace->count;
         frame++) {
        size_t match = next;
        while (match < clean->count && !is_same(frame, &clean->frames[match]))
            match++;
        if (match < clean->count) {
            next = match + 1;
            found++;
            missing_methods -= frame->method != 0;
        } else if (frame->method) {
            has_false_method = true;
        }
    }
    bool at_root = trace->end == SF_END_ROOT;
    totals->walks++;
    totals->recovered += (double)found / (double)clean->count;
    totals->false_root += at_root && has_false_method;
    totals->lost += at_root && !has_false_method && trace->gaps == 0 && missing_methods > 0;
}

static uint64_t some_word(struct trial *trial, uint64_t *address)
{
    uint64_t word = 0;
    *address = trial->words[sf_random_below(&trial->random, trial->word_count)];
    sf_read_word(&sf_pack_target(trial->subject->pack)->memory, *address, &word);
    return word;
}

static struct sf_edit corrupt(struct trial *trial, enum corruption corruption)
{
    struct sf_edit edit = {.kind = SF_EDIT_WRITE, .size = SF_WORD_SIZE};
    uint64_t old = some_word(trial, &edit.address);
    edit.value = corruption == FLIPPED_BIT
                     ? old ^ UINT64_C(1) << sf_random_below(&trial->random, 64)
                     : sf_random(&trial->random);
    /* Another return address, frame pointer or method of the same stack. */
    for (unsigned i = 0; corruption == VALID_POINTER && i < 64; i++) {
        uint64_t address;
        edit.value = some_word(trial, &address);
        if (edit.value != old && edit.value > UINT16_MAX)
            break;
    }
    return edit;
}

static void measure(struct trial *trial, struct sf_recipe recipe, unsigned long trials,
                    struct totals *all_totals)
{
    static struct sf_walked walked;
    struct sf_subject *subject = sf_subject_prepare(&recipe);
    if (!subject)
        return;
    trial->clean = sf_subject_clean_walk(subject);
    if (trial->clean->end != SF_END_ROOT || trial->clean->gaps > 0)
        return;
    sf_subject_walk(subject, subject->walker, &walked);
    trial->word_count = sf_subject_stack_words(subject, trial->words, SF_LOGGED_READS);
    trial->subject = subject;
    subject->recipe.count = 1;
    for (unsigned long i = 0; trial->word_count > 0 && i < trials * CORRUPTION_COUNT; i++) {
        subject->recipe.edits[0] = corrupt(trial, i % CORRUPTION_COUNT);
        sf_subject_walk(subject, subject->walker, &walked);
        score(&walked.trace, trial->clean, &all_totals[i % CORRUPTION_COUNT]);
    }
}

int main(int argc, char **argv)
{
    unsigned long trials = argc > 1 ? strtoul(argv[1], NULL, 10) : 100;
    struct totals all_totals[CORRUPTION_COUNT] = {0};
    static uint64_t words[SF_LOGGED_READS];
    struct trial trial = {.words = words, .random = 1};
    for (size_t p = 0; p < sf_subject_count(); p++) {
        struct sf_recipe recipe = {0};
        memcpy(recipe.pack, sf_subject_at(p)->name, sizeof recipe.pack);
        for (; recipe.snapshot < sf_pack_count(sf_subject_at(p)->pack); recipe.snapshot++)
            measure(&trial, recipe, trials, all_totals);
    }

    bool passed = true;
    printf("%-14s %9s %17s %19s %21s\n", "corruption", "walks", "frames recovered",
           "root, false method", "complete, lost method");
    for (size_t i = 0; i < CORRUPTION_COUNT; i++) {
        const struct totals *totals = &all_totals[i];
        double percent = 100 / totals->walks;
        printf("%-14s %9.0f %16.1f%% %18.3f%% %20.3f%%\n", corruptions[i].name, totals->walks,
               totals->recovered * percent, totals->false_root * percent, totals->lost * percent);
        passed &= totals->false_root * percent < corruptions[i].goal;
    }
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Reads a core as `surefoot walk --virtual-threads --locals` would. The input is the file itself,
 * or a recipe that names a real JVM's core in fuzz/cores, the thread to show, and damage to the
 * memory:
 *
 *     snapshot jdk21-g1.zst 12
 *     write fc15d748 4 fc15d740
 *
 * Mutating such a core's bytes would hardly ever hit the few that the readers of threads and of the
 * heap look at. So the mutator picks a place in Surefoot's code that reads, then one of its reads.
 */
#include "fuzz/engine/random.h"
#include "fuzz/engine/target.h"
#include "fuzz/targets/show.h"
#include "fuzz/walk/damage.h"
#include "fuzz/walk/files.h"
#include "replay/read/base/page_cache.h"
#include "replay/read/spool.h"

#include <execinfo.h>
#include <string.h>

enum {
    CALLERS = 5, /* so many return addresses tell one reader from another */
    READS_KEPT = 16,
    MOST_FAILED_READS = 1 << 22,
};

#define NO_THREAD SIZE_MAX

struct read {
    uint64_t address, size, value;
    size_t thread; /* the one that was being shown, or NO_THREAD */
};

struct reader {
    uint64_t count;
    struct read sample[READS_KEPT];
};

struct core {
    const char *name;
    char unpacked[32]; /* a path, or empty until it is needed */
    size_t thread_count;
    SF_ARRAY(struct reader) readers;
    struct sf_map by_callers; /* to an index of `readers` */
};

static SF_ARRAY(struct core) cores;
static glob_t paths;

static struct {
    struct sf_memory memory; /* undamaged */
    struct sf_recipe recipe;
    unsigned touches[SF_MAX_EDITS];
    size_t failed_reads;
    struct core *surveyed; /* or NULL */
} run;

static void note_read(struct core *core, uint64_t address, const void *bytes, size_t size)
{
    void *callers[CALLERS] = {0};
    backtrace(callers, CALLERS);
    uint64_t key = 0;
    for (size_t i = 0; i < CALLERS; i++)
        key = sf_hash_word(key + (uintptr_t)callers[i]);
    sf_require(sf_map_find(&core->by_callers, key) ||
                   (sf_map_put(&core->by_callers, key, core->readers.count) &&
                    sf_array_push(&core->readers, (struct reader){0})),
               "the fuzzer has memory");
    struct reader *reader = &core->readers.items[*sf_map_find(&core->by_callers, key)];
    uint64_t slot = reader->count++;
    if (slot >= READS_KEPT) /* reservoir sampling */
        slot = sf_hash_word(slot) % reader->count;
    if (slot >= READS_KEPT)
        return;
    reader->sample[slot] = (struct read){address, size, 0, run.recipe.snapshot};
    memcpy(&reader->sample[slot].value, bytes, size < SF_WORD_SIZE ? size : SF_WORD_SIZE);
}

static bool read_memory(void *context, uint64_t address, void *out, size_t size)
{
    (void)context;
    bool read = sf_read_damaged(&run.memory, &run.recipe, run.touches, address, out, size);
    sf_require(read || ++run.failed_reads <= MOST_FAILED_READS,
               "no reader goes on through unreadable memory");
    if (read && run.surveyed)
        note_read(run.surveyed, address, out, size);
    return read;
}

/* The linker puts this between the readers and the core's memory. */
struct sf_memory __real_sf_page_cache_view(struct sf_page_cache *cache);
struct sf_memory __wrap_sf_page_cache_view(struct sf_page_cache *cache);
struct sf_memory __wrap_sf_page_cache_view(struct sf_page_cache *cache)
{
    run.memory = __real_sf_page_cache_view(cache);
    run.failed_reads = 0;
    return (struct sf_memory){read_memory, NULL};
}

/* Shows every thread of the undamaged core, to learn what is read. */
static void survey(struct core *core)
{
    run.recipe = (struct sf_recipe){.snapshot = NO_THREAD};
    run.surveyed = core;
    struct sf_input *input = sf_open_to_show(core->unpacked);
    sf_require(input && !input->native_only,
               "each core has what is read of its JVM: if not, run fuzz/tools/record-seeds");
    core->thread_count = input->thread_count;
    for (run.recipe.snapshot = 0; run.recipe.snapshot < core->thread_count; run.recipe.snapshot++)
        sf_show_thread(input, run.recipe.snapshot);
    run.recipe.snapshot = 0;
    sf_show_audit(input);
    sf_input_close(input);
    run.surveyed = NULL;
}

/* NULL if the recipe names none. */
static struct core *core_of(const struct sf_recipe *recipe)
{
    if (cores.count == 0) {
        size_t folder_length = sf_find_files("cores", "SUREFOOT_FUZZ_CORES", SF_CORES, &paths);
        for (size_t i = 0; i < paths.gl_pathc; i++)
            sf_require(
                sf_array_push(&cores, (struct core){.name = paths.gl_pathv[i] + folder_length}),
                "the fuzzer has memory");
    }
    for (size_t i = 0; i < cores.count; i++) {
        struct core *core = &cores.items[i];
        if (strcmp(core->name, recipe->pack) != 0)
            continue;
        if (!core->unpacked[0]) {
            struct sf_error error;
            int file = sf_spool(paths.gl_pathv[i], &error);
            sf_require(file >= 0, error.message);
            snprintf(core->unpacked, sizeof core->unpacked, "/proc/self/fd/%d", file);
        }
        return core;
    }
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    sf_recipe_parse(data, size, &run.recipe);
    memset(run.touches, 0, sizeof run.touches);
    struct core *core = core_of(&run.recipe);
    if (!core && run.recipe.pack[0])
        return -1;
    if (!core) {
        sf_show_file(sf_file_of(data, size));
        return 0;
    }
    struct sf_input *input = sf_open_to_show(core->unpacked);
    if (input)
        sf_show_thread(input, run.recipe.snapshot);
    if (input && run.recipe.snapshot == 0)
        sf_show_audit(input);
    sf_input_close(input);
    return 0;
}

static struct read some_read(const struct reader *reader, uint64_t *random)
{
    return reader
        ->sample[sf_random_below(random, reader->count < READS_KEPT ? reader->count : READS_KEPT)];
}

static void add_damage(struct sf_recipe *recipe, const struct core *core, uint64_t *random)
{
    const struct reader *reader =
        &core->readers.items[sf_random_below(random, core->readers.count)];
    struct read read = some_read(reader, random);
    struct sf_edit edit = {SF_EDIT_WRITE, read.address, read.size, 0};
    if (read.size > SF_WORD_SIZE) {
        edit.address += sf_random_below(random, read.size);
        edit.size = 1 + sf_random_below(random, SF_WORD_SIZE);
    }
    /* What the same reader got at another time is a value of the same sort. */
    edit.value = sf_one_in(random, 3) ? some_read(reader, random).value
                                      : sf_wrong_value(random, edit.address, read.value);
    recipe->edits[recipe->count++] = sf_vary_write(random, edit);
    if (read.thread != NO_THREAD)
        recipe->snapshot = read.thread;
    else if (sf_one_in(random, 4))
        recipe->snapshot = sf_random_below(random, core->thread_count);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    uint64_t random = seed;
    struct sf_recipe recipe;
    sf_recipe_parse(data, size, &recipe);
    struct core *core = core_of(&recipe);
    if (!core)
        return LLVMFuzzerMutate(data, size, max_size);
    if (core->readers.count == 0)
        survey(core);
    if (recipe.count == SF_MAX_EDITS ||
        (recipe.count > 0 && (max_size <= size || sf_one_in(&random, 4))))
        sf_recipe_drop(&recipe, sf_random_below(&random, recipe.count));
    for (bool more = max_size > size; more && recipe.count < SF_MAX_EDITS;
         more = sf_one_in(&random, 2))
        add_damage(&recipe, core, &random);
    return sf_recipe_print(&recipe, data, max_size);
}

/* Usage: make_seeds FOLDER LIBRARY. Writes seeds from the corpus into FOLDER/{walk,code,pack}, and
 * a core that holds the ELF library into FOLDER/core. FOLDER/one.pack gets a single snapshot. */
#include "corpus/pack/blocks.h"
#include "corpus/pack/select.h"
#include "fuzz/engine/target.h"
#include "fuzz/targets/code.h"
#include "fuzz/tools/core_seed.h"
#include "fuzz/walk/subject.h"
#include "walker/api/inspection.h"

#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

enum {
    SEEDS_PER_PACK = 8,
    CODE_AROUND_PC = 256,
    WHOLE_PACKS = 2,
};

static const char *folder;

static void save(const char *target, const void *bytes, size_t size)
{
    static unsigned number;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, target);
    mkdir(path, 0777);
    snprintf(path, sizeof path, "%s/%s/corpus-%u", folder, target, number++);
    FILE *file = fopen(path, "wb");
    sf_require(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0,
               "the seeds can be written");
}

static void save_code(struct sf_subject *subject, unsigned traits)
{
    struct {
        struct sf_code_query query;
        uint8_t code[2 * CODE_AROUND_PC];
    } seed;
    struct sf_inspection site;
    uint64_t pc = subject->thread.registers.pc;
    sf_inspect(subject->walker, pc, &site);
    uint64_t start = pc - site.code_start < CODE_AROUND_PC ? site.code_start : pc;
    seed.query = (struct sf_code_query){
        (uint8_t)subject->target.arch, (uint8_t)(traits % 32), (uint16_t)(pc - start), 0, 0, 48};
    size_t size = sf_read_some(&subject->target.memory, start, seed.code, sizeof seed.code);
    if (size > 0)
        save("code", &seed, sizeof seed.query + size);
}

/* Only the top of the stack and the function at the pc: so small that mutations hit the pack's
 * structure. */
static void add_minimal_snapshots(struct sf_subject *subject, struct sf_pack_writer *writer)
{
    struct sf_error error;
    struct sf_range stack = subject->stack;
    uint8_t bytes[64];
    size_t size = sf_read_some(&subject->target.memory, stack.start, bytes, sizeof bytes);
    const struct sf_module *module =
        sf_module_at(subject->target.modules, subject->thread.registers.pc);
    struct sf_snapshot snapshot = *subject->snapshot;
    struct sf_answer answer = snapshot.answer_count ? snapshot.answers[0] : (struct sf_answer){0};
    answer.frame_count = answer.frame_count > 0;
    snapshot.answers = &answer;
    snapshot.answer_count = snapshot.answer_count > 0;
    for (unsigned i = 0; i < 2 && size > 0; i++, bytes[size - 1]++) {
        if (module) {
            sf_pack_add_module(writer, module);
            sf_pack_add_function(writer, module, subject->thread.registers.pc);
        }
        sf_pack_add_memory(writer, stack.start, bytes, size);
        sf_require(sf_pack_add_snapshot(writer, &snapshot, &error), error.message);
    }
}

static void save_pack(struct sf_subject *subject, bool whole)
{
    struct sf_error error;
    char path[32];
    int file = memfd_create("seed", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    struct sf_pack_options options = {.raw = true,
                                      .description = sf_pack_description(subject->pack)};
    struct sf_pack_writer *writer = sf_pack_writer_create(path, &options, &error);
    sf_require(writer, error.message);
    if (whole)
        sf_pack_copy_snapshot(subject->pack, subject->snapshot, writer, &error);
    else
        add_minimal_snapshots(subject, writer);
    sf_require(sf_pack_writer_finish(writer, &error), error.message);
    size_t size = sf_pack_writer_file_size(writer);
    sf_pack_writer_destroy(writer);

    uint8_t *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    struct sf_buffer entries = {0};
    bool partial;
    sf_require(bytes != MAP_FAILED && sf_blocks_read(bytes, size, &entries, &partial, &error),
               "a seed can be read back");
    save("pack", entries.items, entries.count);
    uint8_t stream[1 << 12];
    size_t stream_size = ZSTD_compress(stream, sizeof stream, entries.items, entries.count, 3);
    if (!ZSTD_isError(stream_size))
        save("pack", stream, stream_size);
    free(entries.items);
    munmap(bytes, size);
    close(file);
}

int main(int argc, char **argv)
{
    sf_require(argc == 3, "usage: make_seeds FOLDER LIBRARY");
    folder = argv[1];
    mkdir(folder, 0777);
    struct sf_buffer core = sf_core_seed(argv[2]);
    save("core", core.items, core.count);
    free(core.items);
    size_t packs = sf_subject_count();
    for (size_t p = 0; p < packs; p++) {
        struct sf_recipe recipe = {0};
        memcpy(recipe.pack, sf_subject_at(p)->name, sizeof recipe.pack);
        size_t count = sf_pack_count(sf_subject_at(p)->pack);
        for (; recipe.snapshot < count; recipe.snapshot += count / SEEDS_PER_PACK + 1) {
            struct sf_subject *subject = sf_subject_prepare(&recipe);
            if (!subject)
                break;
            uint8_t text[256];
            save("walk", text, sf_recipe_print(&recipe, text, sizeof text));
            save_code(subject, (unsigned)(p + recipe.snapshot));
            if (recipe.snapshot == 0)
                save_pack(subject, p % (packs / WHOLE_PACKS + 1) == 0);
        }
    }
    char path[PATH_MAX];
    struct sf_error error;
    struct sf_pack *first = sf_subject_at(0)->pack;
    snprintf(path, sizeof path, "%s/one.pack", folder);
    sf_require(sf_pack_select(first, (size_t[]){sf_pack_count(first) - 1}, 1, path, &error),
               error.message);
    return EXIT_SUCCESS;
}

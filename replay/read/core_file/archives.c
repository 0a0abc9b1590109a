#include "replay/read/core_file/archives.h"

#include "replay/read/base/page_cache.h"
#include "walker/api/image.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A JVM maps a base archive and perhaps one on top of it, among any number of other files. */
#define MAX_FILES_TRIED 256
#define SAMPLED_PAGES 32
#define PAGE_WORDS (SF_PAGE_SIZE / SF_WORD_SIZE)

#define STATIC_ARCHIVE_MAGIC 0xf00baba2
#define DYNAMIC_ARCHIVE_MAGIC 0xf00baba8

void sf_archives_deinit(struct sf_archives *archives)
{
    for (size_t i = 0; i < archives->opened.count; i++) {
        if (archives->opened.items[i].fd >= 0)
            close(archives->opened.items[i].fd);
    }
    free(archives->opened.items);
}

static bool read_page(int fd, const struct sf_mapping *mapping, uint64_t address, void *page)
{
    memset(page, 0, SF_PAGE_SIZE);
    uint64_t offset = mapping->offset + (address - mapping->start);
    return offset <= INT64_MAX && pread(fd, page, SF_PAGE_SIZE, (off_t)offset) > 0;
}

struct word_comparison {
    uint64_t compared;
    uint64_t equal;
};

static void compare_mapping(const struct sf_memory *dumped, int fd,
                            const struct sf_mapping *mapping, struct word_comparison *likeness)
{
    uint64_t pages = (mapping->end - mapping->start) / SF_PAGE_SIZE;
    for (uint64_t i = 0; i < pages; i += pages / SAMPLED_PAGES + 1) {
        uint64_t address = mapping->start + i * SF_PAGE_SIZE;
        uint64_t in_core[PAGE_WORDS];
        uint64_t in_file[PAGE_WORDS];
        if (!sf_read(dumped, address, in_core, sizeof in_core))
            continue;
        bool present = read_page(fd, mapping, address, in_file);
        for (size_t word = 0; word < PAGE_WORDS; word++) {
            likeness->compared += in_file[word] != 0 || !present;
            likeness->equal += in_file[word] != 0 && in_file[word] == in_core[word];
        }
    }
}

/* Whether the file is the archive that was mapped. An archive has no build ID, and its header is
 * not mapped. So this compares its writable part with the core's copy: the JVM changes few of the
 * nonzero words there, and most are pointers that differ between archives. */
static enum sf_match match_archive(const struct sf_archives *archives, int fd, const char *path)
{
    struct sf_memory dumped = sf_core_dump_view(archives->core);
    const struct sf_mappings *mappings = &archives->core->mappings;
    struct word_comparison likeness = {0};
    for (size_t i = 0; i < mappings->count; i++) {
        const struct sf_mapping *mapping = &mappings->items[i];
        if (strcmp(mapping->path, path) == 0)
            compare_mapping(&dumped, fd, mapping, &likeness);
    }
    if (likeness.compared == 0)
        return SF_MATCH_UNKNOWN;
    return likeness.equal >= likeness.compared / 10 * 9 ? SF_MATCH_SAME : SF_MATCH_DIFFERENT;
}

static int open_archive(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return -1;
    uint32_t magic = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || (read(fd, &magic, sizeof magic) == sizeof magic &&
                   (magic == STATIC_ARCHIVE_MAGIC || magic == DYNAMIC_ARCHIVE_MAGIC)))
        return fd;
    close(fd);
    return -1;
}

/* This runs inside a memory read, which cannot report lack of memory. So a note that fails is
 * dropped. */
static int find_archive(struct sf_archives *archives, const char *wanted)
{
    static const char cost[] = "the classes that it holds cannot be walked or named";
    const char *option = sf_file_option(archives->finder, wanted);
    char path[PATH_MAX];
    char different[PATH_MAX] = "";
    for (unsigned i = 0; sf_file_candidate(archives->finder, wanted, i, path); i++) {
        int fd = open_archive(path);
        if (fd < 0)
            continue;
        enum sf_match match = match_archive(archives, fd, wanted);
        if (match == SF_MATCH_UNKNOWN)
            sf_input_note(archives->input, SF_NOTE_UNCHECKED, path);
        if (match != SF_MATCH_DIFFERENT)
            return fd;
        close(fd);
        if (!different[0])
            memcpy(different, path, sizeof different);
    }
    if (different[0])
        sf_input_note(archives->input, SF_NOTE_DIFFERENT, different, cost, option);
    else if (strstr(wanted, ".jsa") || strstr(wanted, ".aot"))
        sf_input_note(archives->input, SF_NOTE_MISSING, wanted, cost, option);
    return -1;
}

static int archive_of(struct sf_archives *archives, const char *path)
{
    for (size_t i = 0; i < archives->opened.count; i++) {
        if (strcmp(archives->opened.items[i].path, path) == 0)
            return archives->opened.items[i].fd;
    }
    if (archives->opened.count == MAX_FILES_TRIED || !sf_array_reserve(&archives->opened, 1))
        return -1;
    struct sf_archive archive = {path, find_archive(archives, path)};
    archives->opened.items[archives->opened.count++] = archive;
    return archive.fd;
}

bool sf_archives_read_page(struct sf_archives *archives, uint64_t address, void *page)
{
    /* A page that was dumped, and lost when the core was truncated, may differ from the archive's.
     */
    const struct sf_core_segment *segment = sf_core_segment_at(archives->core, address);
    const struct sf_mapping *mapping = sf_mapping_at(&archives->core->mappings, address);
    if (!mapping || (segment && address - segment->start < segment->dumped_size))
        return false;
    int fd = archive_of(archives, mapping->path);
    return fd >= 0 && read_page(fd, mapping, address, page);
}

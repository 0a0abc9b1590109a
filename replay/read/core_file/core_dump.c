#include "replay/read/core_file/core_dump.h"

#include "replay/read/core_file/core_formats.h"
#include "walker/api/image.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool sf_core_dump_has_magic(const void *bytes, size_t size)
{
    const uint32_t macho = SF_MACHO_MAGIC;
    return size >= SELFMAG &&
           (memcmp(bytes, ELFMAG, SELFMAG) == 0 || memcmp(bytes, &macho, sizeof macho) == 0);
}

bool sf_core_dump_extend_size(struct sf_core_dump *core, uint64_t offset, uint64_t size)
{
    if (offset > INT64_MAX || size > INT64_MAX - offset)
        return false;
    if (size > 0 && offset + size > core->whole_size)
        core->whole_size = offset + size;
    return true;
}

bool sf_core_dump_add_segment(struct sf_core_dump *core, struct sf_core_segment segment)
{
    return !sf_core_dump_extend_size(core, segment.offset, segment.dumped_size) ||
           segment.end <= segment.start || sf_array_push(&core->segments, segment);
}

void sf_core_dump_sort_segments(struct sf_core_dump *core)
{
    if (core->segments.count > 0)
        qsort(core->segments.items, core->segments.count, sizeof *core->segments.items,
              sf_compare_first_words);
}

bool sf_core_dump_init(struct sf_core_dump *core, const char *path, struct sf_error *error)
{
    *core = (struct sf_core_dump){.fd = open(path, O_RDONLY | O_CLOEXEC)};
    struct stat status;
    uint32_t magic = 0;
    if (core->fd < 0 || fstat(core->fd, &status) != 0 ||
        pread(core->fd, &magic, sizeof magic, 0) < 0)
        return sf_fail(error, "%s", strerror(errno));
    core->file_size = (uint64_t)status.st_size;
    if (!(magic == SF_MACHO_MAGIC ? sf_read_macho_core : sf_read_elf_core)(core, error))
        return false;
    if (core->threads.count == 0)
        return sf_fail(error, core->whole_size > core->file_size
                                  ? "the core file is truncated before its list of threads"
                                  : "the core file lists no threads");
    if (core->mappings.count > 0)
        qsort(core->mappings.items, core->mappings.count, sizeof *core->mappings.items,
              sf_compare_first_words);
    return true;
}

void sf_core_dump_deinit(struct sf_core_dump *core)
{
    if (core->fd >= 0)
        close(core->fd);
    free(core->threads.items);
    free(core->segments.items);
    free(core->listed.items);
    sf_mappings_deinit(&core->mappings);
}

static int compare_to_segment(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct sf_core_segment *segment = item;
    return (address >= segment->end) - (address < segment->start);
}

const struct sf_core_segment *sf_core_segment_at(const struct sf_core_dump *core, uint64_t address)
{
    if (core->segments.count == 0)
        return NULL;
    return bsearch(&address, core->segments.items, core->segments.count,
                   sizeof *core->segments.items, compare_to_segment);
}

static bool read_memory(void *context, uint64_t address, void *out, size_t size)
{
    const struct sf_core_dump *core = context;
    for (size_t done = 0; done < size;) {
        const struct sf_core_segment *segment = sf_core_segment_at(core, address + done);
        if (!segment || address + done - segment->start >= segment->dumped_size)
            return false;
        uint64_t within = address + done - segment->start;
        uint64_t left = segment->dumped_size - within;
        ssize_t got = pread(core->fd, (char *)out + done, size - done < left ? size - done : left,
                            (off_t)(segment->offset + within));
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

struct sf_memory sf_core_dump_view(struct sf_core_dump *core)
{
    return (struct sf_memory){read_memory, core};
}

#include "replay/tests/macho_writer.h"

#include "walker/api/base.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

#define PAGE 4096

struct thread_command {
    uint32_t command, size, flavour, words;
    uint64_t x[32], pc, status;
};

struct note_command {
    uint32_t command, size;
    char owner[16];
    uint64_t offset, note_size;
};

struct image_list {
    uint32_t version, count;
    uint64_t entries;
    uint32_t entry_size, unused;
};

struct image_entry {
    uint64_t path;
    unsigned char uuid[SF_UUID_SIZE];
    uint64_t address, segments;
    uint32_t segment_count, executing;
};

#define PUT(file, ...) fwrite(&(__VA_ARGS__), sizeof(__VA_ARGS__), 1, file)

static void put_threads(FILE *file, const struct sf_core_dump *core)
{
    for (size_t i = 0; i < core->threads.count; i++) {
        const struct sf_registers *registers = &core->threads.items[i].registers;
        struct thread_command thread = {SF_LC_THREAD, sizeof thread, 6, 68, .pc = registers->pc};
        memcpy(thread.x, registers->value, sizeof thread.x);
        PUT(file, thread);
    }
}

static void put_segments(FILE *file, const struct sf_core_dump *core, uint64_t offset)
{
    for (size_t i = 0; i < core->segments.count; i++) {
        const struct sf_core_segment *from = &core->segments.items[i];
        uint32_t protection = (from->flags & PF_R ? SF_MACHO_READ : 0) |
                              (from->flags & PF_W ? SF_MACHO_WRITE : 0) |
                              (from->flags & PF_X ? SF_MACHO_EXECUTE : 0);
        struct sf_macho_segment segment = {SF_LC_SEGMENT_64,
                                           sizeof segment,
                                           .address = from->start,
                                           .size = from->end - from->start,
                                           .file_offset = offset,
                                           .file_size = from->dumped_size,
                                           .max_protection = protection,
                                           .protection = protection};
        PUT(file, segment);
        offset += from->dumped_size;
    }
}

static void put_images(FILE *file, const struct sf_mappings *images, uint64_t offset)
{
    struct image_list list = {1, (uint32_t)images->count, offset + sizeof list,
                              sizeof(struct image_entry), 0};
    PUT(file, list);
    uint64_t path = list.entries + images->count * list.entry_size;
    for (size_t i = 0; i < images->count; i++) {
        struct image_entry entry = {path, .address = images->items[i].start,
                                    .segments = UINT64_MAX};
        PUT(file, entry);
        path += strlen(images->items[i].path) + 1;
    }
    for (size_t i = 0; i < images->count; i++)
        fwrite(images->items[i].path, strlen(images->items[i].path) + 1, 1, file);
}

bool write_macho_core(const char *path, const struct sf_core_dump *core,
                      const struct sf_memory *memory)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    struct sf_macho_header header = {SF_MACHO_MAGIC, SF_MACHO_ARM64, .file_type = SF_MACHO_CORE};
    header.command_count = (uint32_t)(core->threads.count + core->segments.count + 1);
    header.commands_size = (uint32_t)(core->threads.count * sizeof(struct thread_command) +
                                      core->segments.count * sizeof(struct sf_macho_segment) +
                                      sizeof(struct note_command));
    struct note_command note = {SF_LC_NOTE, sizeof note, "all image infos",
                                sizeof header + header.commands_size, sizeof(struct image_list)};
    uint64_t data = (note.offset / PAGE + 2 + 2 * core->mappings.count) * PAGE;
    PUT(file, header);
    put_threads(file, core);
    put_segments(file, core, data);
    PUT(file, note);
    put_images(file, &core->mappings, note.offset);

    bool written = fseek(file, (long)data, SEEK_SET) == 0;
    for (size_t i = 0; i < core->segments.count; i++) {
        const struct sf_core_segment *segment = &core->segments.items[i];
        char page[PAGE];
        for (uint64_t at = 0; written && at < segment->dumped_size; at += PAGE)
            written = sf_read(memory, segment->start + at, page, PAGE) && PUT(file, page);
    }
    return fclose(file) == 0 && written;
}

#include "walker/image/macho.h"

#include "walker/core/base/memory.h"
#include "walker/image/image_private.h"

#include <stdlib.h>
#include <string.h>

#define MAX_COMMANDS_SIZE (1 << 20)
#define MAX_PART_SIZE (1 << 28)
#define SYMBOL_SIZE 16

struct section {
    char name[16], segment_name[16];
    uint64_t address, size;
    uint32_t rest[8];
};

static bool is_named(const char field[16], const char *name)
{
    return strncmp(field, name, 16) == 0;
}

static void add_text_sections(struct sf_macho *macho, const struct sf_macho_commands *commands)
{
    struct section section;
    for (uint64_t at = sizeof(struct sf_macho_segment);
         sf_macho_command_read(commands, at, &section, sizeof section); at += sizeof section) {
        struct sf_macho_part part = {section.address - macho->linked_address, section.size};
        if (is_named(section.name, "__text"))
            macho->text = part;
        else if (is_named(section.name, "__unwind_info"))
            macho->compact_unwind = part;
        else if (is_named(section.name, "__eh_frame"))
            macho->dwarf_unwind = part;
    }
}

/* Returns the address in the image at which the file's offset 0 would be, as __LINKEDIT has it. */
static uint64_t add_segments(struct sf_image *image, struct sf_macho_commands commands)
{
    struct sf_macho *macho = image->macho;
    uint64_t tables_origin = 0;
    struct sf_macho_segment segment;
    while (sf_macho_commands_next(&commands) && image->segment_count < SF_MAX_SEGMENTS) {
        if (!sf_macho_command_segment(&commands, &segment))
            continue;
        bool is_text = image->segment_count == 0 && is_named(segment.name, "__TEXT");
        bool is_tables = is_named(segment.name, "__LINKEDIT");
        if (is_text) {
            macho->linked_address = segment.address;
            add_text_sections(macho, &commands);
        }
        uint64_t address = segment.address - macho->linked_address;
        if (is_tables)
            tables_origin = address - segment.file_offset;
        /* The shared cache keeps an image's other segments far away, among those of others. */
        if (is_text || (image->segment_count > 0 && !macho->in_shared_cache))
            image->segments[image->segment_count++] = (Elf64_Phdr){
                .p_type = PT_LOAD,
                .p_flags = sf_macho_flags(segment.protection),
                .p_offset = segment.file_offset,
                .p_vaddr = address,
                .p_filesz = segment.file_size < segment.size ? segment.file_size : segment.size,
                .p_memsz = segment.size,
            };
    }
    return tables_origin;
}

static bool read_uuid(struct sf_macho_commands commands, unsigned char uuid[SF_UUID_SIZE])
{
    while (commands.header.commands_size <= MAX_COMMANDS_SIZE &&
           sf_macho_commands_next(&commands)) {
        if (commands.type == SF_LC_UUID)
            return sf_macho_command_read(&commands, 8, uuid, SF_UUID_SIZE);
    }
    return false;
}

static void add_tables(struct sf_macho *macho, struct sf_macho_commands commands, uint64_t origin)
{
    uint32_t words[4];
    while (sf_macho_commands_next(&commands)) {
        if (commands.type == SF_LC_SYMTAB &&
            sf_macho_command_read(&commands, 8, words, sizeof words)) {
            macho->symbols =
                (struct sf_macho_part){origin + words[0], (uint64_t)words[1] * SYMBOL_SIZE};
            macho->names = (struct sf_macho_part){origin + words[2], words[3]};
        } else if (commands.type == SF_LC_FUNCTION_STARTS &&
                   sf_macho_command_read(&commands, 8, words, 2 * sizeof words[0])) {
            macho->function_starts = (struct sf_macho_part){origin + words[0], words[1]};
        }
    }
}

const char *sf_macho_load(struct sf_image *image, const struct sf_memory *memory, uint64_t address)
{
    struct sf_macho_commands commands;
    if (!sf_macho_commands_init(&commands, memory, address))
        return "it is not for x86-64 or AArch64";
    if (commands.header.file_type == SF_MACHO_CORE ||
        commands.header.commands_size > MAX_COMMANDS_SIZE)
        return "it is not an executable or a shared library";
    struct sf_macho *macho = &image->macho_storage;
    image->macho = macho;
    image->layout.arch = commands.arch;
    macho->header = address;
    macho->in_shared_cache = commands.header.flags & SF_MACHO_IN_SHARED_CACHE;
    macho->is_system = macho->in_shared_cache || commands.header.file_type == SF_MACHO_LOADER;
    macho->has_uuid = read_uuid(commands, macho->uuid);
    add_tables(macho, commands, add_segments(image, commands));
    uint64_t text_size = image->segments[0].p_flags & PF_X ? image->segments[0].p_memsz : 0;
    if (macho->text.address > text_size || macho->text.size > text_size - macho->text.address)
        macho->text = (struct sf_macho_part){0};
    return NULL;
}

bool sf_macho_read(const struct sf_macho *macho, uint64_t address, void *out, size_t size)
{
    return sf_read(&macho->memory, macho->header + address, out, size);
}

bool sf_macho_copy(const struct sf_macho *macho, struct sf_macho_part part, unsigned char **bytes)
{
    unsigned char last = 0;
    *bytes = NULL;
    if (part.size == 0 || part.size > MAX_PART_SIZE ||
        !sf_macho_read(macho, part.address + part.size - 1, &last, 1))
        return true;
    *bytes = malloc(part.size);
    if (!*bytes)
        return false;
    if (!sf_macho_read(macho, part.address, *bytes, part.size)) {
        free(*bytes);
        *bytes = NULL;
    }
    return true;
}

enum sf_match sf_macho_match(const struct sf_macho *macho, const struct sf_memory *memory,
                             uint64_t address)
{
    struct sf_macho_commands commands;
    unsigned char uuid[SF_UUID_SIZE];
    if (!macho->has_uuid || !sf_read(memory, address, uuid, 1))
        return SF_MATCH_UNKNOWN;
    return sf_macho_commands_init(&commands, memory, address) && read_uuid(commands, uuid) &&
                   memcmp(uuid, macho->uuid, sizeof uuid) == 0
               ? SF_MATCH_SAME
               : SF_MATCH_DIFFERENT;
}

/* An ELF file's sections, and what is found only in them. */
#include "walker/image/image_private.h"

#include <string.h>

static struct sf_bytes slice(struct sf_bytes bytes, uint64_t offset, uint64_t size)
{
    return size > 0 && offset <= bytes.size && size <= bytes.size - offset
               ? (struct sf_bytes){bytes.data + offset, size}
               : (struct sf_bytes){0};
}

struct sf_bytes sf_string_table(struct sf_bytes bytes)
{
    while (bytes.size > 0 && bytes.data[bytes.size - 1] != '\0')
        bytes.size--;
    return bytes;
}

const char *sf_string_at(struct sf_bytes table, uint64_t offset)
{
    return offset < table.size ? (const char *)table.data + offset : "";
}

/* Numbers that are too large for the header stand in section 0. */
void sf_image_find_sections(struct sf_image *image)
{
    Elf64_Ehdr header;
    Elf64_Shdr first;
    if (!sf_bytes_item(image->file, 0, &header, sizeof header) || header.e_shoff == 0 ||
        header.e_shentsize != sizeof first ||
        !sf_bytes_item(slice(image->file, header.e_shoff, sizeof first), 0, &first, sizeof first))
        return;
    uint64_t count = header.e_shnum ? header.e_shnum : (uint32_t)first.sh_size;
    image->sections = slice(image->file, header.e_shoff, count * sizeof first);
    uint32_t names = header.e_shstrndx == SHN_XINDEX ? first.sh_link : header.e_shstrndx;
    image->section_names = sf_string_table(sf_image_section_at(image, names).bytes);
}

struct sf_section sf_image_section_at(const struct sf_image *image, size_t index)
{
    struct sf_section section = {0};
    if (index > 0 &&
        sf_bytes_item(image->sections, index, &section.header, sizeof section.header) &&
        section.header.sh_type != SHT_NOBITS)
        section.bytes = slice(image->file, section.header.sh_offset, section.header.sh_size);
    return section;
}

static size_t section_count(const struct sf_image *image)
{
    return image->sections.size / sizeof(Elf64_Shdr);
}

size_t sf_image_section_index(const struct sf_image *image, const char *name)
{
    Elf64_Shdr header;
    for (size_t i = 1; sf_bytes_item(image->sections, i, &header, sizeof header); i++)
        if (strcmp(sf_string_at(image->section_names, header.sh_name), name) == 0)
            return i;
    return 0;
}

static uint64_t round_up(uint64_t offset, uint64_t alignment)
{
    return (offset + alignment - 1) / alignment * alignment;
}

static struct sf_bytes build_id_among(struct sf_bytes notes, uint64_t alignment)
{
    static const char owner[] = "GNU";
    alignment = alignment == 8 ? 8 : 4;
    Elf64_Nhdr note;
    for (uint64_t at = 0; sf_bytes_item(slice(notes, at, sizeof note), 0, &note, sizeof note);) {
        struct sf_bytes name = slice(notes, at + sizeof note, note.n_namesz);
        at = round_up(at + sizeof note + note.n_namesz, alignment);
        if (note.n_type == NT_GNU_BUILD_ID && name.size == sizeof owner &&
            memcmp(name.data, owner, sizeof owner) == 0)
            return slice(notes, at, note.n_descsz);
        at = round_up(at + note.n_descsz, alignment);
    }
    return (struct sf_bytes){0};
}

/* A debug file's segments do not say where its notes are, and a loaded image has no sections. */
struct sf_bytes sf_image_build_id(const struct sf_image *image)
{
    if (image->macho)
        return (struct sf_bytes){image->macho->uuid, image->macho->has_uuid ? SF_UUID_SIZE : 0};
    struct sf_bytes id = {0};
    for (size_t i = 0; id.size == 0 && i < section_count(image) && i < SF_MAX_SEGMENTS; i++) {
        struct sf_section section = sf_image_section_at(image, i);
        if (section.header.sh_type == SHT_NOTE)
            id = build_id_among(section.bytes, section.header.sh_addralign);
    }
    for (size_t i = 0; id.size == 0 && i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type == PT_NOTE)
            id = build_id_among(slice(image->file, segment->p_offset, segment->p_filesz),
                                segment->p_align);
    }
    return id;
}

/* A name, padding, and in the last word a CRC-32 of the file. */
const char *sf_image_debug_link(const struct sf_image *image, uint32_t *checksum)
{
    struct sf_bytes link = sf_image_section(image, ".gnu_debuglink").bytes;
    if (link.size <= sizeof *checksum || !memchr(link.data, '\0', link.size - sizeof *checksum))
        return NULL;
    memcpy(checksum, link.data + link.size - sizeof *checksum, sizeof *checksum);
    return (const char *)link.data;
}

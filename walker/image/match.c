/* Decides whether a file is the one that a target had loaded. */
#include "walker/image/image_private.h"

#include "walker/core/base/memory.h"

#include <string.h>

/* How many places of a table or segment are compared. */
#define SAMPLES 128

struct image_comparison {
    const struct sf_image *image;
    const struct sf_memory *memory;
    uint64_t base;
    enum sf_match result;
};

static void compare(struct image_comparison *comparison, uint64_t address, const void *expected,
                    size_t size)
{
    unsigned char found[SF_IMAGE_PAGE_SIZE];
    if (size > sizeof found - address % sizeof found)
        size = sizeof found - address % sizeof found;
    if (size == 0 || comparison->result == SF_MATCH_DIFFERENT ||
        !sf_read(comparison->memory, comparison->base + address, found, size))
        return;
    comparison->result = memcmp(found, expected, size) == 0 ? SF_MATCH_SAME : SF_MATCH_DIFFERENT;
}

static void compare_page(struct image_comparison *comparison, uint64_t address)
{
    struct sf_bytes bytes = sf_image_bytes_at(comparison->image, address);
    compare(comparison, address, bytes.data, bytes.size);
}

/* The build ID is one of the notes. */
static void compare_notes(struct image_comparison *comparison)
{
    for (size_t i = 0; i < comparison->image->segment_count; i++) {
        const Elf64_Phdr *segment = &comparison->image->segments[i];
        if (segment->p_type != PT_NOTE)
            continue;
        struct sf_bytes notes = sf_image_bytes_at(comparison->image, segment->p_vaddr);
        if (notes.size >= segment->p_filesz)
            compare(comparison, segment->p_vaddr, notes.data, segment->p_filesz);
    }
}

/* Code is left out: debuggers and probes patch it. With text relocations, as in Graal's library,
 * the loader patches constants too, and only its own tables in the first segment are as in the
 * file. */
static void compare_constants(struct image_comparison *comparison)
{
    bool is_patched = sf_image_has_text_relocations(comparison->image);
    compare_page(comparison, comparison->image->layout.start);
    for (size_t i = 0; i < comparison->image->segment_count; i++) {
        const Elf64_Phdr *segment = &comparison->image->segments[i];
        if (segment->p_type != PT_LOAD || segment->p_flags != PF_R ||
            (is_patched && segment->p_offset > 0))
            continue;
        uint64_t step = (segment->p_memsz / SF_IMAGE_PAGE_SIZE / SAMPLES + 1) * SF_IMAGE_PAGE_SIZE;
        for (uint64_t offset = 0; offset < segment->p_memsz; offset += step)
            compare_page(comparison, segment->p_vaddr + offset);
    }
}

/* A library is mapped, and listed, a little before it is relocated. */
static bool is_as_in_file(const struct image_comparison *comparison, uint64_t address)
{
    uint64_t in_file, found;
    return sf_bytes_item(sf_image_bytes_at(comparison->image, address), 0, &in_file,
                         sizeof in_file) &&
           sf_read_word(comparison->memory, comparison->base + address, &found) && found == in_file;
}

/* Even a core with no file pages has the pointers that the loader wrote into constant data. They
 * tell where the functions and strings of the loaded file lay. */
static void compare_relocations(struct image_comparison *comparison)
{
    const struct sf_image *image = comparison->image;
    const Elf64_Phdr *constant = sf_image_segment(image, PT_GNU_RELRO);
    struct sf_bytes table = sf_image_dynamic_table(image, DT_RELA, DT_RELASZ);
    uint64_t relative =
        image->layout.arch == SF_ARCH_X86_64 ? R_X86_64_RELATIVE : R_AARCH64_RELATIVE;
    Elf64_Rela entry;
    size_t step = table.size / sizeof entry / SAMPLES + 1;
    for (size_t i = 0; constant && sf_bytes_item(table, i, &entry, sizeof entry); i += step) {
        uint64_t pointer = sf_offset(comparison->base, entry.r_addend);
        if (entry.r_info == relative && entry.r_offset - constant->p_vaddr < constant->p_memsz &&
            !is_as_in_file(comparison, entry.r_offset))
            compare(comparison, entry.r_offset, &pointer, sizeof pointer);
    }
}

/* The loader adds the base to some of the entries. */
static void compare_dynamic_section(struct image_comparison *comparison)
{
    const Elf64_Phdr *segment = sf_image_segment(comparison->image, PT_DYNAMIC);
    if (!segment)
        return;
    struct sf_bytes entries = sf_image_bytes_at(comparison->image, segment->p_vaddr);
    Elf64_Dyn entry;
    for (size_t i = 0;
         i < SAMPLES && sf_bytes_item(entries, i, &entry, sizeof entry) && entry.d_tag; i++) {
        uint64_t address = segment->p_vaddr + i * sizeof entry;
        Elf64_Dyn found;
        if (!sf_read(comparison->memory, comparison->base + address, &found, sizeof found))
            return;
        if (entry.d_tag == DT_DEBUG || found.d_un.d_val == comparison->base + entry.d_un.d_val)
            entry.d_un = found.d_un;
        compare(comparison, address, &entry, sizeof entry);
    }
}

enum sf_match sf_image_match(const struct sf_image *image, const struct sf_memory *memory,
                             uint64_t address)
{
    if (image->macho)
        return sf_macho_match(image->macho, memory, address);
    struct image_comparison comparison = {image, memory, address - image->layout.start,
                                          SF_MATCH_UNKNOWN};
    if (sf_image_build_id(image).size > 0)
        compare_notes(&comparison);
    if (comparison.result == SF_MATCH_UNKNOWN) {
        compare_constants(&comparison);
        compare_relocations(&comparison);
        compare_dynamic_section(&comparison);
    }
    return comparison.result;
}

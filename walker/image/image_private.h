/* What the files of this folder know about an image. */
#ifndef SF_IMAGE_IMAGE_PRIVATE_H
#define SF_IMAGE_IMAGE_PRIVATE_H

#include "walker/image/macho.h"

#include <libelf.h>
#include <limits.h>

#define SF_IMAGE_PAGE_SIZE 4096
#define SF_MAX_SEGMENTS 64

struct sf_unwind_builder;

/* What debug_info.h adds to an image. It is reached only through here, so that a program which does
 * not enable it does not link it. */
struct sf_image_extension {
    /* An image with a .symtab of further functions, or NULL. */
    const struct sf_image *(*more_symbols)(const struct sf_image *image);
    /* Adds rules where there are none yet. False if memory ran out. */
    bool (*more_rules)(const struct sf_image *image, const struct sf_wanted *wanted,
                       struct sf_unwind_builder *builder);
    void (*destroy)(struct sf_image_extension *extension);
};

struct sf_image {
    Elf *elf;               /* either this */
    struct sf_macho *macho; /* or this, whose segments are listed as ELF would list them */
    bool is_mapped;         /* `file` is to be unmapped */
    bool is_read;           /* libelf has read `file` into the heap */
    unsigned char *copy;    /* what `elf` reads, for an image copied from memory */
    uint64_t copy_base;     /* the loader adds this to some entries of the dynamic section */
    struct sf_bytes file;
    struct sf_image_layout layout;
    uint64_t entry;
    Elf64_Phdr segments[SF_MAX_SEGMENTS];
    size_t segment_count;
    struct sf_image *debug;               /* or NULL */
    struct sf_image_extension *extension; /* or NULL */
};

/* Fills in the layout from the segments. */
bool sf_image_measure(struct sf_image *image, struct sf_error *error);

/* The first of its type, or NULL. */
const Elf64_Phdr *sf_image_segment(const struct sf_image *image, uint32_t type);

/* The first section with this name, or NULL. */
Elf_Scn *sf_image_section(const struct sf_image *image, const char *name);

bool sf_image_has_dwarf(const struct sf_image *image);

/* Where the debug file with this build ID is under `root`. False if there can be none. */
bool sf_build_id_path(struct sf_bytes id, const char *root, char path[PATH_MAX]);

/* Empty if the section is NULL or has no bytes. */
struct sf_bytes sf_section_bytes(Elf_Scn *section);

/* The value of a dynamic entry, or 0. */
uint64_t sf_image_dynamic(const struct sf_image *image, int64_t tag);
bool sf_image_has_text_relocations(const struct sf_image *image);

/* The bytes that a dynamic entry points to, cut to the size that `size_tag` gives unless that is
 * DT_NULL. */
struct sf_bytes sf_image_dynamic_table(const struct sf_image *image, int64_t tag, int64_t size_tag);

/* Copies item `index` of a table that may be unaligned. False past its end. */
bool sf_bytes_item(struct sf_bytes table, size_t index, void *item, size_t item_size);

#endif
